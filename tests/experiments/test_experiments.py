"""Experiments from Python and from files, and the sweeps that they give."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_cases import BASIC, assert_as_compared, assert_same, env_on, run, write, write_own
from helpers import loss_table
from matplotlib.figure import Figure

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.experiments.recipes import spaced
from graphbandits.report.sweeps import Measured, SweepStandings
from graphbandits.simulate.measurements import mean_interval

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def basic(tmp_path_factory):
    return run(write(tmp_path_factory.mktemp("basic")), workers=3)


def gap_env(gap, k=2):
    return gb.envs.Bernoulli(gb.one_good_arm(k, gap), gb.graphs.bandit(k))


def test_every_cell_has_the_numbers_of_compare(basic):
    learners = [gb.Exp3(), gb.Exp3IX(gamma=0.01), gb.Exp3IX(gamma=0.5)]
    for k in (3, 5):
        for horizon in (40, 160):
            results = basic.results(k=k, horizon=horizon)
            assert_as_compared(results, learners, env_on(k), horizon, runs=6, seed=3)
    assert results.config.learners == ("Exp3", "Exp3IX, gamma=0.01", "Exp3IX, gamma=0.5")
    rows = basic.summary().tail(3)
    assert np.array_equal(
        rows[["regret", "low", "loss"]], results.summary()[["regret", "low", "loss"]]
    )
    assert rows["gamma"].isna().tolist() == [True, False, False]
    assert np.array_equal(basic.runs().tail(18)["regret"], results.runs()["regret"])
    assert np.array_equal(basic.curves().tail(150)["high"], results.curves()["high"])


def test_a_fresh_cell_has_its_bounds_and_a_problem_its_payoff(basic):
    expected = gb.compare(gb.Exp3(), env_on(3), 40, checkpoints=50).bounds()
    assert basic.results(k=3, horizon=40, learner="Exp3").bounds().equals(expected)
    env = gb.envs.Replay(gb.problems.Stock(range(4), price=5, cost=3), [1, 3, 2])
    assert gb.Experiment(gb.Fixed(2), env, runs=1).run().summary()["profit"].tolist() == [7]


def test_python_builds_the_same_cells_as_the_file(tmp_path):
    from_file = run(write(tmp_path))
    grid = {"k": np.array([3, 5]), "horizon": (40, 160), "gamma": [0.01, 0.5]}
    learners = [gb.Exp3(), lambda gamma: gb.Exp3IX(gamma=gamma)]
    again = gb.Experiment(learners, env_on, runs=6, seed=3, sweep=grid)
    assert again.run(tmp_path / "trial-results").played == 0
    assert_same(again.run(workers=1), from_file)


@pytest.mark.parametrize(
    ("env", "options"),
    [
        (env_on(4), {"against": "best_fixed", "delay": 3, "tell_horizon": False}),
        (gb.envs.Table(loss_table(60, 4), gb.graphs.ordered(4)), {"checkpoints": 7}),
        (gb.envs.Custom(lambda t, past, rng: [past[-1:] == [0], 0.5], gb.graphs.full(2)), {}),
    ],
)
def test_rivals_are_scored_as_in_compare(env, options):
    learners = [gb.Exp3(), gb.Uniform(), gb.Exp3IX()]
    sweep = gb.Experiment(learners, env, 60, runs=9, **options).run(workers=2)
    assert_as_compared(sweep.results(), learners, env, 60, runs=9, **options)


def test_the_horizon_may_follow_a_variable_and_be_used_like_one():
    envs = {"plain": gap_env(0.5), "shrinking": lambda horizon: gap_env(8 / horizon)}
    sweep = gb.Experiment(gb.Fixed(1), envs, lambda n: 16 * n, sweep={"n": [1, 2, 4]}).run()
    assert sweep.summary()["regret"].tolist() == [8, 16, 32, 8, 8, 8]
    fits = sweep.exponents("n")
    assert fits["env"].tolist() == ["plain", "shrinking"]
    assert np.allclose(fits[["exponent", "factor"]], [[1, 8], [0, 8]])


def test_exponents_of_the_worst_case_and_of_no_regret():
    def env(k, case):
        return gap_env(0.01 * k**2 if case == "steep" else 0.01)

    grid = {"k": [1, 2, 4], "case": ["flat", "steep"]}
    sweep = gb.Experiment([gb.Fixed(1), gb.Fixed(0)], env, 10, 2, sweep=grid).run()
    fits = sweep.exponents("k", worst_over="case")
    assert list(fits) == ["env", "learner", "exponent", "low", "high", "factor"]
    assert np.allclose(fits["exponent"], [2, np.nan], equal_nan=True)
    with pytest.raises(ValueError, match="all numbers above 0"):
        sweep.exponents("case")


def test_a_plot_has_the_summarys_numbers(basic):
    ax = basic.select(k=5, horizon=160).plot("gamma", log=True, ax=Figure().subplots())
    level, swept = ax.lines
    regret = basic.summary()["regret"].tolist()[-3:]
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_xlabel()) == ("log", "log", "gamma")
    assert (level.get_label(), list(level.get_ydata())) == ("Exp3", regret[:1] * 2)
    assert (list(swept.get_xdata()), list(swept.get_ydata())) == ([0.01, 0.5], regret[1:])
    assert [ax.get_title() for ax in basic.figure().axes] == ["Bernoulli, k=3", "Bernoulli, k=5"]
    assert len(basic.plot("round", ax=Figure().subplots()).lines) == 12


def test_a_short_log_axis_has_plain_numbers():
    sweep = gb.Experiment(gb.Fixed(1), gap_env(0.5), runs=1, sweep={"horizon": [100, 700]}).run()
    (figure := sweep.figure(log=True)).draw_without_rendering()
    labels = [each.get_text() for each in figure.axes[0].get_xticklabels(which="both")]
    assert "100 200 500" in " ".join(filter(None, labels))


def test_a_log_axis_hides_no_point():
    sweep = gb.Experiment(gb.Fixed(1), gap_env, 10, sweep={"gap": [0, 0.5]}).run()
    ax = sweep.plot(log=True, ax=Figure().subplots())
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "linear")


def test_a_sweep_names_what_it_lacks(basic):
    with pytest.raises(ValueError, match="did you mean 'gamma'"):
        basic.plot("gama")
    with pytest.raises(ValueError, match="no cell has k=4; there are 3, 5"):
        basic.select(k=4)
    with pytest.raises(
        ValueError, match="'Bernoulli, k=3, horizon=40', 'Bernoulli, k=3, horizon=1"
    ):
        basic.results(k=3)


def test_a_report_of_many_cells_is_small_and_labels_stay_text(tmp_path):
    learners = [gb.Fixed(arm % 2, name=f"<b>{arm}$x$") for arm in range(25)]
    grid = {"gap": np.linspace(0.1, 0.5, 20)}
    sweep = gb.Experiment(learners, gap_env, 200, 2, sweep=grid, checkpoints=200).run()
    sweep.report(tmp_path / "page.html", "round")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert len(page.encode()) < 3e6
    assert "the first 12 of 20 panels and 24 of up to 25 lines" in page
    assert "<b>1" not in page + sweep._repr_html_()
    assert "&lt;b&gt;1$x$" in page
    assert "The 15 of 25 with the least regret" in page
    assert "sweep=sweep, runs=2, seed=0, horizon=200, against=" in page


def test_a_report_looks_closely_at_the_last_setting(basic, tmp_path):
    def headings(sweep):
        sweep.report(tmp_path / "page.html")
        return re.findall("<h2>(.*)</h2>", (tmp_path / "page.html").read_text("utf-8"))

    course = ["Regret over time", "Proved bounds", "What was played", "The feedback graph"]
    ending = ["Settings", "How to rerun it"]
    look = "A close look at Bernoulli, k=5, horizon=160"
    assert headings(basic)[-7:] == [look, *course, *ending]
    assert "A close look at Bernoulli, k=3, horizon=160" in headings(basic.select(k=3))
    assert headings(gb.Sweep.load(basic._file.path))[-4:] == [look, course[0], *ending]


WIN, NEAR, LOSS, WILD = [1, 2, 3], [3, 4, 5.1], [9, 9, 9], [0, 9, 90]


@pytest.mark.parametrize(
    ("settings", "ending"),
    [
        ([[WIN, NEAR, LOSS]], "A won, with 2.03 less regret than B (95% interval 1.89 to 2.18)."),
        ([[WIN, NEAR, WILD]], "but is not clearly ahead of C."),
        ([[WIN, NEAR, WILD], [WIN, NEAR, LOSS]], "and was clearly ahead of all others in 1."),
        ([[WIN, LOSS], [LOSS, WIN]], "A and B each had the least regret in 1 of 2 settings."),
        ([[WIN, WIN], [WIN, WIN]], "In each of 2 settings, there was a tie for the least regret."),
        ([[WIN, WIN], [WIN, WIN], [LOSS, WIN]], "all others in 1. There was a tie in 2."),
        ([[[-3], [1]], [[-2], [1]]], "2 of 2 settings, but one run cannot show a clear lead."),
    ],
)
def test_the_finding_claims_only_what_the_runs_show(settings, ending):
    runs = np.concatenate(settings, dtype=float)
    places = [(k, name) for k, each in enumerate(settings) for name in "ABC"[: len(each)]]
    rows = [
        Measured(cell, "E", name, {"k": k}, {}, "best_fixed", "realised", runs[cell].mean(), 0, 0)
        for cell, (k, name) in enumerate(places)
    ]

    def difference(cell, other):
        return np.ravel(mean_interval(runs[[cell]] - runs[[other]]))

    assert SweepStandings(rows, difference, runs.shape[1]).finding().endswith(ending)


def test_a_file_sweeps_kinds_named_things_and_data(tmp_path, monkeypatch):
    (tmp_path / "losses.csv").write_text("a;b\n0,25;0,75\n0,5;1\n")
    text = """
        runs = 1
        learners = [{ use = "Fixed", arm = 1, name = "$arm" }]
        [sweep]
        family = ["bandit", "full"]
        means.near = { use = "one_good_arm", k = 2, gap = 0.125 }
        means.far = [0, 1]
        [[env]]
        use = "Table"
        losses = { use = "columns", path = "losses.csv", names = ["a", "b"] }
        graph = { use = "$family", k = 2 }
        """
    second = '[[env]]\nuse = "Bernoulli"\nmean_losses = "$means"\ngraph = { use = "full", k = 2 }'
    monkeypatch.chdir(tmp_path.parent)
    summary = run(write(tmp_path, f"horizon = 2\n{text}{second}")).summary()
    assert summary["regret"].tolist() == [1, 1, 0.25, 2]
    assert summary["family"].tolist()[:2] + summary["means"].tolist()[2:] == [
        *("bandit", "full", "near", "far")
    ]
    assert set(summary["learner"]) == {"$arm"}
    assert Path.cwd() == tmp_path.parent


def test_spaced_numbers_are_as_people_would_type_them():
    assert spaced(100, 10_000, count=3, log=True) == [100, 1000, 10_000]
    assert spaced(0.1, 0.35, step=0.1) == [0.1, 0.2, 0.3]
    assert spaced(-0.3, 0.3, count=7)[3] == 0
    assert spaced(1, 10, count=3, log=True, whole=True) == [1, 3, 10]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs =", "run =", "run: an experiment has no such key; did you mean 'runs'?"),
        (
            "[env]",
            "[environment]",
            "environment: an experiment has no such key; did you mean 'env'",
        ),
        (
            '"Exp3",',
            '"exp3-set",',
            "learners[1].use: there is no 'exp3-set' to use here; did you mean 'Exp3SET'",
        ),
        (
            'gamma = "$',
            'gama = "$',
            "learners[2].gama: Exp3IX has no such argument; did you mean 'gamma'",
        ),
        (
            '"$gamma"',
            '"$gama"',
            "learners[2].gamma: the sweep has no variable 'gama'; did you mean 'gamma'",
        ),
        ('"$gamma"', '"gamma"', 'sweep.gamma: nothing uses it. Write "$gamma"'),
        ('"$k", p', '"k", p', 'write "$k"'),
        ("gap = 0.25", 'gap = "1/$k"', 'env.mean_losses.gap: "$k" must stand alone'),
        ("gap = 0.25", "gap = [0.1, 0.2]", 'list them in [sweep] and write "$gap"'),
        (", p = 0.4", "", "env.graph: erdos_renyi needs p = …"),
        ("0.01, 0.5]", "0.01, -1]", "learners[2], with gamma=-1: gamma must be 0 or more"),
        ("[3, 5]", "[3, 5, 3]", "sweep.k: 3 is listed twice"),
        ("[3, 5]", "[]", "sweep.k: it needs from 1"),
        (
            "[3, 5]",
            '{ use = "spaced", first = 2, last = 9e4, step = 1 }',
            "above the limit of 100,000",
        ),
        ("p = 0.4 }", "p = 0.4 }\ncheckpoints = 5", "move checkpoints above the first table"),
        ("k = [3", "seed = [1, 2]\nk = [3", "sweep.seed: seed cannot be swept"),
        ("runs = 6", "horizon = 9", "horizon is given both in the sweep and outside it"),
        ("runs = 6", 'against = "best"', "against must be one of 'best_mean'"),
        (
            "runs = 6",
            "check = True",
            "line 1, column 9), in 'check = True'; write true and false in lower",
        ),
        ('"$k", p', "$k, p", "text needs quotes"),
        ('"Exp3",', '"Hedge",', "learners[1] in env, with k=3, horizon=40: Hedge "),
        (
            '"Exp3",',
            '{ use = "Fixed", arm = 3 },',
            "Fixed(arm=3) in Bernoulli, with k=3, horizon=40: ",
        ),
        ('"Exp3",', '"os:system",', 'write your own as "mine.py:Name"'),
        ('"Exp3",', '"min.py:Mine",', "has no min.py; did you mean 'mine.py'?"),
        ('"Exp3",', '"mine.py:mine",', "mine.py has no 'mine'; did you mean 'Mine'?"),
        (
            'use = "erdos_renyi", k = "$k", p = 0.4',
            'use = "read_graph", path = "no.txt"',
            "env.graph: no.txt: No such file",
        ),
        (
            "runs = 6",
            'plot = { x = "K" }',
            "plot.x: the sweep has no variable 'K'; did you mean 'k'?",
        ),
    ],
)
def test_a_mistake_is_named_before_any_run(old, new, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("graphbandits.simulate.simulation.Simulation.play", None)
    write_own(tmp_path)
    assert old in BASIC
    assert main(["run", str(write(tmp_path, BASIC.replace(old, new)))]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"env": lambda gpa: None, "sweep": {"gap": [1]}},
            "'gpa' is not in the sweep; did you mean",
        ),
        ({"learners": gb.Exp3}, "with the brackets"),
        ({"learners": []}, "learners is empty"),
        ({"horizon": [10, 20]}, "put the list in the sweep"),
        ({"sweep": {"graph": [gb.graphs.full(2)]}}, "give each value a name"),
        ({"sweep": {"regret": [1]}}, "call the variable 'regret_'"),
    ],
)
def test_mistakes_in_python(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gb.Experiment(**{"learners": gb.Exp3(), "env": env_on(3), "horizon": 10, **arguments})


def test_a_failure_in_own_code_is_given_with_its_line(tmp_path, capsys):
    path = write_own(tmp_path)
    (tmp_path / "helping.py").write_text("def draw(rng):\n    return 1 // 0\n")
    assert main(["run", str(path)]) == 2
    error = capsys.readouterr().err
    assert re.search(r"helping.py, line 2: ZeroDivisionError.* round 1 .* Mine in Bern.*k=3", error)
    (tmp_path / "helping.py").write_text("def draw(:")
    assert main(["run", str(path)]) == 2
    assert "helping.py, line 1: " in capsys.readouterr().err


def test_the_command_reports(basic, tmp_path, capsys):
    path, figure, page = write(tmp_path), tmp_path / "figure.svg", tmp_path / "page.html"
    assert main(["run", str(path), "--check"]) == 0
    assert "12 cells of 6 runs, and 7,200 rounds" in capsys.readouterr().out
    assert main(["run", str(path), "--x", "kk"]) == 2
    assert list(tmp_path.iterdir()) == [path]
    assert main(["run", str(path), "--json", "--plot", str(figure), "--report", str(page)]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [row["regret"] for row in found["summary"]] == basic.summary()["regret"].tolist()
    assert (found["played"], found["x"], len(found["exponents"])) == (72, "horizon", 6)
    assert found["finding"] in page.read_text("utf-8")
    assert "<svg" in figure.read_text("utf-8")
    assert main(["run", str(path), "--runs", "7"]) == 0
    printed = capsys.readouterr()
    assert "Played 12 runs and reused 72" in printed.err
    assert "Exponents of horizon" in printed.out
    table = pd.read_parquet(tmp_path / "trial-results" / "results.parquet")
    assert table.query("run < 6")["regret"].tolist() == basic.runs()["regret"].tolist()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_the_example_files_are_in_order(path):
    assert main(["run", str(path), "--check"]) == 0
