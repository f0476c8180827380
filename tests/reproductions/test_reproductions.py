"""Verdicts follow from the numbers, and every reproduction runs at its quick size."""

import importlib
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.reproductions import words
from graphbandits.reproductions.catalogue import CATALOGUE, module_of, reproduce
from graphbandits.reproductions.findings import (
    BootstrapEstimate,
    Check,
    Finding,
    estimate,
    grows_as,
    mean,
    ratio,
    tail,
    worst,
)
from graphbandits.reproductions.job import GAPS, ReproductionJob, needle

DOCS = Path(__file__).parents[2] / "docs"
INSIDE, ACROSS, ABOVE, BELOW = (
    BootstrapEstimate(1.5, 1, 2),
    BootstrapEstimate(1.9, 1.7, 2.1),
    BootstrapEstimate(3, 2.1, 4),
    BootstrapEstimate(0, -1, 0.9),
)
QUICK_OUTCOMES = {
    "observability": "uuhhhhu",
    "graph-size": "hh",
    "implicit-exploration": "huhvuu",
    "erdos-renyi": "uhfu",
    "unknown-r": "fuuu",
    "noisy-grid": "hfuuuuuuuu",
    "random-weights": "huv",
    "faint-edges": "fff",
    "hidden-graphs": "fhhu",
    "spectral": "uvhhuu",
    "effective-dimension": "hhfhuh",
    "influence": "hffffu",
    "side-streets": "huhh",
}
"""At seed 0, each check holds, fails, is unclear or is void. Quick runs settle few claims."""
UNDEFINED = BootstrapEstimate(*[math.nan] * 3)


def finding_of(*pairs):
    checks = [Check("Share", measured, 1, 2, control, "A cause.") for measured, control in pairs]
    return Finding("A claim.", "A setup.", checks, [])


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(["reproduce", *line.split(), "--quick", "--workers", "1"])
        except SystemExit as refusal:
            status = refusal.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("pairs", "outcomes", "verdict"),
    [
        ([(INSIDE, ABOVE), (INSIDE, None)], ["holds", "holds"], "reproduced"),
        ([(INSIDE, ABOVE), (ABOVE, ABOVE)], ["holds", "fails"], "differs"),
        ([(ACROSS, ABOVE), (BELOW, None)], ["unclear", "fails"], "differs"),
        ([(INSIDE, BELOW), (ACROSS, ABOVE)], ["holds", "unclear"], "inconclusive"),
        ([(UNDEFINED, None)], ["unclear"], "inconclusive"),
        ([(INSIDE, ABOVE), (INSIDE, ACROSS)], ["holds", "void"], "inconclusive"),
        ([(INSIDE, INSIDE), (INSIDE, None)], ["void", "holds"], "void"),
        ([(INSIDE, UNDEFINED)], ["void"], "void"),
    ],
)
def test_the_verdict_and_its_words_follow_from_the_intervals(pairs, outcomes, verdict):
    finding = finding_of(*pairs)
    assert ([check.outcome for check in finding.checks], finding.verdict) == (outcomes, verdict)
    text = words.as_text("influence", finding, quick=False)
    assert f"Verdict: {verdict}. Checks that hold: {outcomes.count('holds')} of" in text
    assert ("A cause." in " ".join(text.split())) == (verdict != "reproduced")
    data = json.loads(json.dumps(words.as_data("influence", finding, False), allow_nan=False))
    assert [check["outcome"] for check in data["checks"]] == outcomes


def test_a_failure_with_no_known_cause_says_so():
    finding = Finding("", "", [Check("Share", ABOVE, most=2)], [])
    assert words.reasons(finding) == ["“Share” is outside its rule. The cause is not known."]


def test_intervals_cover_the_truth_and_keep_runs_paired():
    draws = np.random.default_rng(0).normal([[[6]], [[3]]], 1, (2, 300, 40))
    found = [estimate(each) for each in ratio(*mean(draws))]
    assert 0.9 < np.mean([each.low < 2 < each.high for each in found]) < 0.98
    assert estimate(ratio(mean(2 * draws[0, 0]), mean(draws[0, 0]))) == pytest.approx((2, 2, 2))
    assert math.isnan(estimate(ratio(mean(draws[0, 0]), mean(-draws[0, 0]))).value)


def test_intervals_from_three_runs_are_wide_enough(monkeypatch):
    monkeypatch.setattr("graphbandits.simulate.measurements._RESAMPLES", 100)
    draws = np.random.default_rng(0).normal([[1], [2]], [[0.1], [0.2]], (200, 2, 3))
    means = [estimate(mean(each[0])) for each in draws]
    fits = [gb.fit_exponent([1, 4], each) for each in draws]
    assert np.mean([each.low < 1 < each.high for each in means]) > 0.9
    assert np.mean([each.low < 0.5 < each.high for each in fits]) > 0.9


def test_a_check_with_no_interval_is_not_called_close():
    finding = Finding(
        "", "", [Check("Share", BootstrapEstimate(9, math.nan, math.nan), most=2)], []
    )
    assert words.reasons(finding) == ["“Share” has no interval, so it cannot be judged."]
    assert "9.000 (no interval)" in words.as_text("influence", finding, quick=False)


def test_the_worst_case_and_the_tail():
    runs = np.array([[0.0, 10, 2, 4], [5, 5, 5, 5]])
    assert estimate(worst(runs)).value == 5
    assert tail(runs, 0.5)[:, 0].tolist() == [7, 5]
    assert tail(runs, 1) == pytest.approx(mean(runs))


def test_only_a_fixed_grid_of_gaps_exposes_uniform_play():
    horizons, graph = [400, 1600, 6400], gb.graphs.bandit(4)

    def outcome(gaps_at):
        regret = [
            ReproductionJob(workers=1).regrets(
                [gb.Uniform()], [needle(graph, g) for g in gaps_at(t)], t, 5
            )[0]
            for t in horizons
        ]
        return grows_as("Exponent of T", 1 / 2, horizons, np.array(regret)).outcome

    assert outcome(lambda t: [t**-0.5]) == "holds"
    assert outcome(lambda t: GAPS) == "fails"


@pytest.mark.parametrize(("name", "learner"), [("graph-size", "Exp3G"), ("faint-edges", "Exp3WIX")])
def test_the_gallerys_verdict_holds_and_a_learner_that_does_not_learn_loses_it(
    name, learner, monkeypatch
):
    row = re.search(rf"\| \[`{name}`\].* \| (\w+) \|", (DOCS / "gallery.md").read_text("utf-8"))
    job = ReproductionJob(quick=name == "graph-size", workers=1)
    assert reproduce(name, job).verdict == row[1].lower() == "reproduced"
    monkeypatch.setattr(gb, learner, gb.Uniform)
    assert {check.outcome for check in reproduce(name, job).checks} == {"fails"}


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_ends_in_a_figure_and_a_verdict(name, command):
    status, printed, _ = command(f"{name} --json")
    (found,) = json.loads(printed)
    assert (status, found["name"], found["quick"]) == (0, name, True)
    assert "".join(check["outcome"][0] for check in found["checks"]) == QUICK_OUTCOMES[name]
    assert any(check["control"] for check in found["checks"])
    points = [point for panel in found["panels"] for point in panel["points"]]
    assert all(point["low"] - 1e-9 <= point["value"] <= point["high"] + 1e-9 for point in points)
    assert all(check["value"] is not None for check in found["checks"])
    with Image.open(found["figure"]) as picture:
        assert np.asarray(picture.convert("L")).std() > 10


def test_the_gallery_is_written_with_its_pictures(command):
    status, printed, _ = command("erdos-renyi graph-size erdos-renyi --gallery page.md --seed 3")
    page = Path("page.md").read_text("utf-8")
    assert (status, page.count("**Verdict: ")) == (0, 2)
    assert "seed 3" in page
    assert words.QUICK in page
    for line in printed.splitlines()[-2:]:
        name, verdict = line.split()
        assert f"| [`{name}`](#{name}) | {CATALOGUE[name].title} | {verdict.capitalize()} |" in page
        assert f"(pictures/gallery/{name}.png)" in page
        assert Path(f"pictures/gallery/{name}.png").stat().st_size < 50_000


def test_the_docs_gallery_is_of_these_scripts_at_full_size():
    page = (DOCS / "gallery.md").read_text("utf-8").replace("\\*", "*")
    assert words.QUICK not in page
    assert {each.stem for each in (DOCS / "pictures" / "gallery").iterdir()} == set(CATALOGUE)
    for name in CATALOGUE:
        assert importlib.import_module(module_of(name)).CLAIM in page


def test_a_users_network_takes_the_place_of_the_generated_ones(command):
    star = "".join(f"hub,<leaf {leaf}>\n" for leaf in range(59))
    Path("star.csv").write_text(f"source,target\n{star}")
    status, printed, _ = command("influence spectral --network star.csv --undirected --json")
    influence, spectral = json.loads(printed)
    assert status == 0
    assert "Your network of 60 nodes" in influence["setup"]
    assert influence["verdict"] == "reproduced"
    assert [panel["title"] for panel in spectral["panels"]] == ["Your network"]
    assert "--undirected" in command("influence --network star.csv")[2]
    assert "the same both ways" in command("spectral --network star.csv --directed")[2]


def test_a_users_ratings(command):
    rng = np.random.default_rng(0)
    stars = 3 + rng.normal(size=(30, 2)) @ rng.normal(size=(2, 24))
    rows = (f"{user},{film},{rating:.1f}\n" for (user, film), rating in np.ndenumerate(stars))
    Path("ratings.csv").write_text("user,film,rating\n" + "".join(rows))
    status, printed, _ = command("spectral --ratings ratings.csv --item film --figure-format svg")
    assert status == 0
    assert "one user's modelled ratings" in " ".join(printed.split())
    assert Path("graphbandits-spectral.svg").exists()


def test_no_name_lists_them(command):
    assert [line.split()[0] for line in command("")[1].splitlines()] == list(CATALOGUE)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("spectrall", "did you mean spectral?"),
        ("zzz", "choose from observability"),
        ("all --network small.txt", "--network goes only with spectral"),
        ("influence --ratings small.txt", "--ratings goes only with spectral"),
        ("influence --network missing.txt", "missing.txt"),
        ("influence --network small.txt --undirected", "at least 20"),
        ("influence --figures nowhere", "no folder nowhere"),
        ("influence --gallery page.html", "must end in .md"),
        ("influence --seed -1", "seed"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(line, cause, command):
    Path("small.txt").write_text("1 2\n2 3\n")
    status, printed, errors = command(line)
    assert (status, printed) == (2, "")
    assert cause in errors
    assert "Running" not in errors
    assert [each.name for each in Path().iterdir()] == ["small.txt"]
