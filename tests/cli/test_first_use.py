"""What a new user meets between the tutorials' steps."""

import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.simulate.results_page import rerun_code

STOCK = "replay stock log.csv --column sold --price 5 --cost 3 --levels 0:9 --runs 1"
NOSY = """
import json
import graphbandits as gb

def expert(context):
    with open("seen.json", "w") as file:
        json.dump(context, file, default=str)
    return 3

def Nosy():
    return gb.Exp4G([expert, lambda context: 4], name="Nosy")
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0, **columns):
        if columns:
            pd.DataFrame(columns).to_csv("log.csv", index=False)
        found, printed = main(command.split()), capsys.readouterr()
        assert found == status, printed.err
        return " ".join((printed.err if status else printed.out).split())

    return run


def test_the_table_of_limits_needs_no_penalty(run):
    command = "replay timeout log.csv --limits 2,5,20 --uncut"
    found = json.loads(run(f"{command} --json", s=[1, 3, 4, 12]))
    assert [row["cut_off"][0] for row in found["limits"]] == [0.75, 0.25, 0]
    assert [row["mean_wait"][0] for row in found["limits"]] == [1.75, 3.25, 5]
    assert "5 25.0% 3.25" in run(command)
    assert "--report needs --penalty" in run(f"{command} --report r.html", 2)


def test_closed_days_come_with_the_filter_that_drops_them(run):
    columns = {"sold": [4, None, 0, 5], "baked": [6, None, 0, 6], "day": list("abcd")}
    command = f"{STOCK} --stocked baked --learners Auto"
    assert "pass --where 'sold!='" in run(command, 2, **columns)
    assert "--where 'baked>0'" in run(f"{command} --where sold!=")
    assert "nothing stocked" not in run(f"{command} --where baked>0")


def test_a_replay_plays_your_own_learner_and_tells_it_the_features_names(run):
    Path("nosy.py").write_text(NOSY)
    columns = {"date": ["2024-03-01", "2024-03-02"], "sky": ["Sun", "Rain"], "sold": [4, 5]}
    assert "Nosy" in run(f"{STOCK} --features sky --learners nosy.py:Nosy", **columns)
    seen = json.loads(Path("seen.json").read_text())
    assert seen == {"date": "2024-03-02 00:00:00", "sky": "Rain"}
    assert "did you mean 'Nosy'" in run(f"{STOCK} --learners nosy.py:nosey", 2)
    assert "nosy.py:expert" in run(f"{STOCK} --learners nosy.py:expert", 2)


def test_choosing_for_every_series(run):
    run("agent new shop.db stock --levels 0:9 --price 5 --cost 3 --by store,product --date date")
    assert "none yet" in run("agent choose shop.db --all date=today", 2)
    series = {"store": ["north", "north", "south"], "product": ["bun", "loaf", "bun"]}
    run("agent update shop.db --history log.csv", **series, date="2024-03-01", played=5, sold=4)
    before = datetime.date.today()
    orders = json.loads(run("agent choose shop.db --all --json date=tomorrow product=Bun"))
    assert [(each["store"], each["product"]) for each in orders] == [
        ("north", "bun"),
        ("south", "bun"),
    ]
    chosen_on = datetime.date.fromisoformat(orders[0]["date"]) - datetime.timedelta(1)
    assert before <= chosen_on <= datetime.date.today()
    assert "no series" in run("agent choose shop.db --all date=today store=east", 2)
    assert "typed cells" in run("agent choose shop.db --all log.csv", 2)


class Handmade(gb.Learner):
    def __init__(self, arm=0):
        self.arm = arm

    def start(self, setting):
        return gb.Fixed(self.arm).start(setting)


def rerun(results, **filled_in):
    code = rerun_code(results)
    for name in filled_in:
        assert f"\n{name} = ...  # Your" in code
        code = code.replace(f"\n{name} = ...", "\n")
    exec(code, filled_in)
    assert np.array_equal(filled_in["results"].regret, results.regret)
    return code


@pytest.mark.parametrize(
    "graph",
    [
        lambda: gb.graphs.erdos_renyi(30, 0.3, seed=4),
        lambda: gb.graphs.erdos_renyi(30, 0.3),
        lambda: gb.graphs.ordered(30).with_arms([f"it's  {n}" for n in range(30)]),
        lambda: gb.graphs.changing([gb.graphs.bandit(30), gb.graphs.cliques(iter([10, 20]))]),
        lambda: gb.Graph(np.eye(30) * 0.7 + 0.3, weights="probability"),
    ],
)
def test_a_reports_code_makes_the_environment_as_it_was(graph):
    means = np.linspace(0.1, 0.9, 30)
    env = gb.envs.Bernoulli(means, graph())
    means[:] = 0
    rerun(gb.compare(gb.Exp3IX(), env, 200, runs=2))


def test_a_reports_code_has_your_learners_options_and_leaves_only_large_data_open():
    losses = np.random.default_rng(0).random((600, 2))
    env = gb.envs.Table(losses, gb.graphs.bandit(2))
    results = gb.compare([Handmade(), Handmade(1)], env, runs=1)
    assert results.config.learners == ("Handmade", "Handmade(arm=1)")
    assert "gb.graphs.bandit(k=2)" in rerun(results, losses=losses)
    env = gb.envs.Replay(gb.problems.Stock(range(9), 5, 3), [4, 7, 2])
    assert "levels=range(0, 9)" in rerun(gb.compare(gb.Fixed(3), env, runs=1))
