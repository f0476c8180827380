import json
import pickle
import re
import time
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from report_cases import LABELS, fifteen_learners, two_learners

import graphbandits as gb
from graphbandits.report.page import Page
from graphbandits.report.sections import (
    HeatMap,
    Line,
    LineChart,
    TableSection,
    line_style,
    table_text,
)
from graphbandits.report.shapes import axis_scale_for
from graphbandits.report.standings import verdict
from graphbandits.simulate.measurements import standings


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def data(self, name):
        return [json.loads(each[name]) for _, each in self.elements if name in each]


@pytest.fixture
def report(tmp_path):
    def written(results, **options):
        results.report(path := tmp_path / "report.html", **options)
        assert path.stat().st_size < 3_000_000
        return Parsed(path.read_text("utf-8"))

    return written


def test_the_page_has_the_results_own_numbers(report):
    page = report(results := two_learners())
    lead, low, high = results.difference("Uniform", "Exp3")
    finding = f"Exp3 won, with {lead:.1f} less regret than Uniform (95% interval {low:.1f} to"
    assert finding in page.text
    assert f"{lead:.1f} {low:.1f} to {high:.1f}" in page.text
    _, curve, _, bound = (np.array(each["points"], float) for each in page.data("data-line"))
    expected = results.curves().query("learner == 'Exp3'")[["round", "regret", "low", "high"]]
    assert curve[:, 2:] == pytest.approx(expected.to_numpy())
    assert bound[:, 3] == pytest.approx(results.bounds()["Exp3"].to_numpy())
    assert "Independence number α 1 Largest acyclic subgraph 3" in page.text


def test_the_code_on_the_page_gives_the_same_results(report):
    env = gb.envs.Bernoulli([0.3, 0.5], gb.graphs.full(2))
    learners = [gb.Exp3(rate=0.1, name="it's"), gb.Uniform(), gb.Uniform()]
    results = gb.compare(learners, env, 1000, 3, None, delay=2, tell_horizon=False, checkpoints=7)
    (code,) = [text for text in report(results).texts if text.startswith("import graphbandits")]
    exec(code, namespace := {})
    assert namespace["results"].config == results.config
    assert np.array_equal(namespace["results"].regret, results.regret)


def test_labels_stay_text_in_a_report_of_a_thousand_runs(report):
    results = fifteen_learners()
    for page in (report(results, title=LABELS[0], rerun=LABELS[1]), Parsed(results._repr_html_())):
        tags = [tag for tag, _ in page.elements]
        assert tags.count("script") == tags.count("html")
        assert "img" not in tags
        assert not any(name.startswith("on") for _, each in page.elements for name in each)
        assert set(LABELS) <= set(page.texts)
    assert report(results).data("data-names")[0]["rows"] == LABELS


def test_characters_that_cannot_be_shown_are_spelt_out():
    lines = [Line("a\0b\u202e\ud800", [1, 2], [1, 2])]
    html = Page("", "", [LineChart("", lines, "x", "y")]).html().encode()
    assert rb"a\x00b\u202e\ud800" in html


def test_a_label_keeps_to_its_row_on_a_terminal():
    text = table_text(TableSection("", ["Learner", "Regret"], [["a\nb\t\x1b[2J", "1"]]))
    assert text.splitlines()[1:] == [r"a\nb\t\x1b[2J       1"]


def test_a_lead_is_claimed_only_over_every_other_learner():
    def said(*finals):
        config = replace(two_learners().config, learners=tuple("ABC"), runs=len(finals[0]))
        regret = np.array(finals, float)[:, :, np.newaxis]
        return verdict(standings(gb.Results(config, np.array([2000]), regret, regret)))

    assert said([1, 2, 3], [3, 4, 5.1], [9, 9, 9]).startswith("A won, with 2.03 less regret than B")
    assert said([1, 2, 3], [3, 4, 5.1], [0, 9, 90]).endswith("not clearly ahead of C.")
    assert said([1, 2], [3, 1], [1, 4]).endswith("ahead of B or of 1 other learner.")
    assert said([1, 2], [1, 2], [2, 1]).endswith("least regret with B and 1 other learner.")
    assert said([0.3, 0.3], [0.1 + 0.2] * 2, [9, 9]) == "A tied for the least regret with B."
    assert said([-5], [-5], [1]) == "A tied for the least regret with B."
    assert "one run cannot show" in said([1], [50], [99])


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (gb.graphs.ordered(100_000), "Directed edges 4,999,950,000"),
        (gb.graphs.hidden(gb.graphs.ordered(4)), "Shown to learners Never Directed edges 6"),
        (gb.graphs.changing([gb.graphs.full(3), gb.graphs.bandit(3)]), "It changes each round"),
        (gb.graphs.changing_erdos_renyi(5, 1), "Directed edges 20"),
        (gb.graphs.revealing_action(4), "Weak domination number δ 1"),
        (gb.graphs.bandit(1), "Uniform had a regret of 0.00 after 3 rounds."),
    ],
)
def test_one_short_run_on_each_kind_of_graph(report, graph, words):
    env = gb.envs.Bernoulli(np.linspace(0.1, 0.9, len(graph)), graph)
    page = report(gb.compare(gb.Uniform(), env, 3, runs=1, check=False))
    assert words in page.text
    assert not re.search(r"\bnan\b", f"{page.text} {page.elements}", re.IGNORECASE)


def test_a_large_graph_is_shown_in_blocks(report):
    env = gb.envs.Bernoulli(np.zeros(128), gb.graphs.ordered(128))
    cells = report(gb.compare(gb.Uniform(), env, 3, runs=1)).data("data-cells")[-1]
    assert cells[1][:3] == ["100.0%", "75.0%", "0.0%"]


def test_saved_and_pickled_results(report, tmp_path):
    two_learners().save(tmp_path / "saved.parquet")
    loaded = gb.Results.load(tmp_path / "saved.parquet")
    page = report(loaded)
    assert "do not hold the graph or what was played" in page.text
    assert page.data("data-line") == report(two_learners()).data("data-line")[:2]
    with pytest.raises(ValueError, match="cannot be played again"):
        loaded.plays()
    custom = gb.envs.Custom(lambda t, past, rng: [0, 1], gb.graphs.bandit(2))
    assert pickle.loads(pickle.dumps(gb.compare(gb.Uniform(), custom, 5, 1))).config.horizon == 5


def test_a_slow_run_is_cut_short(report):
    pause = [0]
    env = gb.envs.Custom(lambda t, past, rng: time.sleep(pause[0]) or [0, 1], gb.graphs.bandit(2))
    results = gb.compare(gb.Uniform(), env, 50, runs=2)
    pause[0] = 0.1
    page = report(results, seconds=0.01)
    assert "From 1 run of each learner. Blank periods were not reached" in page.text
    assert page.data("data-cells")[0][0][-1] == ""


def test_the_wrong_kind_of_file_is_left_alone(tmp_path):
    (path := tmp_path / "results.parquet").write_text("kept")
    for write in (two_learners().report, two_learners().save_plot):
        with pytest.raises(ValueError, match="parquet"):
            write(path)
    assert path.read_text() == "kept"


def test_figures_in_each_format(tmp_path):
    for suffix, start in (("pdf", b"%PDF"), ("PNG", b"\x89PNG"), ("svg", b"<?xml")):
        fifteen_learners().save_plot(path := tmp_path / f"figure.{suffix}")
        assert path.read_bytes().startswith(start)
    assert not any(each.tag.endswith(("script", "img")) for each in ElementTree.parse(path).iter())


def test_lines_differ_without_colour():
    assert len({line_style(n)[2:] for n in range(16)}) == 16
    assert len({line_style(n)[1:] for n in range(80)}) == 80


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("ends", [(0, 0), (5, 5), (-3, 40), (1, 1.001), (0, 1e-12), (-9, -8.1)])
def test_a_scale_holds_its_range_and_has_ticks(ends, log):
    for margin in (False, True):
        scale = axis_scale_for(*ends, log, margin)
        assert scale.low <= ends[0] <= ends[1] <= scale.high
        assert 2 <= len({label for _, label in scale.ticks}) == len(scale.ticks) <= 7
        assert all(-1e-6 < scale.share(at) < 1 + 1e-6 for at, _ in scale.ticks)


def test_gaps_and_long_lines():
    rounds = np.arange(1, 1_000_001)
    lines = [Line("gap", [1, 2, 3, 4], [1, 0, np.nan, 9]), Line("long", rounds, rounds)]
    sections = [
        LineChart("", [*lines, Line("none", [], [])], "x", "y", log_x=True, log_y=True),
        HeatMap("", {"": [[np.nan, 2]]}, ["a"], ["b", "c"], "x", "y", "value"),
    ]
    page = Parsed(Page("", "", sections).html())
    gap, long, none = ([point[2] for point in each["points"]] for each in page.data("data-line"))
    assert (gap, long[0], long[-1], len(long) <= 250, none) == ([1, 4], 1, 1_000_000, True, [])
    assert page.data("data-cells") == [[["", "2.000"]]]
