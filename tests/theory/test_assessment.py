"""`gb.assess`, `Graph.draw` and the `graph` command."""

import json

import numpy as np
import pytest
from helpers import dense, digraphs
from hypothesis import given
from matplotlib.figure import Figure

import graphbandits as gb
from graphbandits.cli.main import main

NOISY = [[1, 0.8], [0.8, 1]]


def words(graph, **options):
    return " ".join(str(gb.assess(graph, **options)).split())


@pytest.mark.parametrize(
    ("graph", "phrases"),
    [
        (gb.graphs.full(4), ["strongly", "√(α T)", "α = 1", "2.0 times the regret", "gb.Hedge()"]),
        (gb.graphs.bandit(4), ["no better than the √(K T)", "use gb.Exp3()"]),
        (gb.graphs.cliques([2, 2]), ["2 two-way edges and 4 self-loops", "gb.Exp3SET(acyclic=2)"]),
        (gb.graphs.ordered(10**6), ["499,999,500,000 directed edges", "gb.Exp3IX()"]),
        (
            gb.graphs.loopless_clique(4),
            ["strongly", "ignores the graph cannot learn", "gb.Exp3G()"],
        ),
        (
            gb.graphs.broken_clique(9),
            ["δ = 1", "1 arm is weakly observable (0)", "could have 1 → 0"],
        ),
        (gb.Graph([[1, 0], [0, 0]]), ["cannot be learnt", "reveals 1 arm (1)", "such as 0 → 1"]),
        (
            gb.Graph(NOISY, weights="signal"),
            ["at most √(α* T)", "α* = 1.562", "constants in the other bounds outweigh"],
        ),
        (gb.Graph(NOISY, weights="probability"), ["α* = 1.25", "Use gb.Auto()", "gb.Exp3SET()"]),
        (gb.Graph(NOISY, weights="precision"), ["were exact"]),
        (gb.Graph([[0.5, 1], [1, 0.5]], weights="signal"), ["were exact"]),
        (gb.graphs.bandit(1), ["nothing to learn"]),
    ],
)
def test_the_answer_in_words(graph, phrases):
    text = words(graph)
    assert [phrase for phrase in phrases if phrase not in text] == []


@given(digraphs)
def test_the_advice_works(matrix):
    graph = gb.Graph(matrix, self_loops=False)
    found = gb.assess(graph, horizon=1000)

    def with_edges(edges):
        more = dense(graph)
        more[tuple(np.array(edges, int).reshape(-1, 2).T)] = 1
        return gb.Graph(more, self_loops=False)

    assert with_edges(found.mending_edges).observability == "strong"
    assert with_edges(found.edges_to_learn).observability != "unobservable"
    for _, arm in found.edges_instead_of_loops:
        assert with_edges(found.edges_instead_of_loops).observability_of(arm) == "strong"
    assert (found.proved_learner is None) == (graph.observability == "unobservable")
    if found.proved_learner:
        assert found.bound == pytest.approx(gb.regret_bound(found.proved_learner, graph, 1000))
    assert json.loads(json.dumps(found.to_dict(witnesses=True)))["arms"] == len(matrix)


@given(digraphs)
def test_the_complement(matrix):
    expected = np.where(np.eye(len(matrix)), matrix, ~matrix)
    assert (dense(gb.Graph(matrix, self_loops=False).complement()) == expected).all()


def test_drawing_marks_witnesses_and_values():
    graph = gb.graphs.revealing_action(4).with_arms(["$a_$", "b", "c", "d"])
    ax = graph.draw(ax=Figure().subplots())
    ax.figure.draw_without_rendering()  # As a formula, the first label would raise an error.
    *_, arms, alpha, delta = (each.get_offsets().tolist() for each in ax.collections)
    assert (alpha, delta) == (arms[1:], arms[:1])
    assert [text.get_text()[-7:] for text in ax.get_legend().texts] == ["(α = 3)", "(δ = 1)"]
    ax = graph.draw(["c"], {"d": 4, "c": 3, "b": 2, "$a_$": 1}, Figure().subplots())
    assert ax.collections[-2].get_array().tolist() == [1, 2, 3, 4]
    assert ax.collections[-1].get_offsets().tolist() == [arms[2]]
    cover = graph.draw(graph.clique_cover(), ax=Figure().subplots())
    assert len(set(cover.collections[-1].get_array())) == 4
    with pytest.raises(ValueError, match="too many to draw"):
        gb.graphs.bandit(301).draw()


@pytest.fixture
def run(tmp_path, capsys):
    def run(content, *options):
        (tmp_path / "graph.csv").write_text(content)
        status = main(["graph", str(tmp_path / "graph.csv"), *map(str, options)])
        output = capsys.readouterr()
        return status, " ".join((output.err if status else output.out).split())

    return run


def test_the_command_reports_and_draws(run, tmp_path):
    picture = tmp_path / "graph.svg"
    status, text = run("from,to\na,b\nb,c\n", "--undirected", "--self-loops", "--plot", picture)
    assert status == 0
    assert "Each edge counts both ways. Any missing self-loop was added." in text
    assert "<svg" in picture.read_text()
    found = json.loads(run("a,b\nb,c\n", "--directed", "--no-self-loops", "--witnesses")[1])
    assert (found["observability"], found["unobservable_arms"]) == ("unobservable", ["a"])
    assert found["measures"]["independence_number"] == {
        "lower": 2,
        "upper": 2,
        "exact": True,
        "witness": ["a", "c"],
    }


def test_the_command_names_its_own_flags(run):
    status, text = run("a,b,0.5\nb,c,1\n")
    assert status == 2
    assert all(flag in text for flag in ("--undirected", "--no-self-loops", "--weights signal"))


def test_the_command_takes_complements_and_other_networks(run):
    path = "".join(f"{node} {node + 1}\n" for node in range(99))
    found = json.loads(run(path, "--undirected", "--self-loops", "--complement", "--json")[1])
    assert found["measures"]["independence_number"]["upper"] == 2
    text = run(path, "--kind", "similarity", "--horizon", 100, "--regularisation", 0.1)[1]
    assert "(2020 definition) 12 Effective dimension (2014 definition) 24" in text
    text = run(path, "--kind", "influence", "--horizon", "1e3", "--directed", "--p", 0.5)[1]
    assert "Detectable dimension 100" in text
    assert run(path, "--kind", "influence") == (
        2,
        "graphbandits: error: --kind influence needs --horizon",
    )
