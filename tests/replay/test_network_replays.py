"""`graphbandits replay recommend` and `graphbandits replay influence`."""

import html
import json
from pathlib import Path

import numpy as np
import pytest

from graphbandits.cli.main import main
from graphbandits.files.ratings import read_item_features, read_ratings
from graphbandits.replay.networks import model_ratings


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Thirty films in three genres, each user with a taste for each genre."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    tastes = rng.normal(3, 1, (80, 3))
    pairs = np.argwhere(rng.random((80, 30)) < 0.7)
    write(
        "ratings.csv", "user,item,rating", *(f"u{u},f{i},{tastes[u, i % 3]:.2f}" for u, i in pairs)
    )
    write("films.csv", "item,tags,year", *(f"f{i},g{i % 3}|film,{2000 + i}" for i in range(30)))
    write("alike.csv", "source,target", *(f"f{i},f{i + 3}" for i in range(27)))
    write("star.csv", "source,target", *(f"hub,fan{i}" for i in range(20)))


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")


def replay(capsys, command):
    status = main(["replay", *command.split()])
    out, err = capsys.readouterr()
    assert status == (2 if err else 0)
    return out or err


@pytest.mark.parametrize(
    "source", ["", "--features films.csv --feature tags", "--similarity alike.csv"]
)
def test_recommending_with_each_kind_of_similarity(capsys, source):
    command = f"recommend ratings.csv --no-repeat --rounds 10 --neighbours 5 --json {source}"
    found = json.loads(replay(capsys, command))
    regrets = {each["learner"]: each["regret"] for each in found["learners"]}
    assert (found["items"], found["modelled"]) == (30, True)
    assert regrets["Auto"] < regrets["UCB without similarity"]


def test_the_similarity_never_sees_a_replayed_users_ratings():
    log = read_ratings("ratings.csv", "user", "item", "rating")
    first, moved = model_ratings(log), []
    for user in range(8):
        other = model_ratings(
            log._replace(ratings=np.where(log.users == user, log.items, log.ratings))
        )
        graph_moved = bool((other.similarity.to_matrix() != first.similarity.to_matrix()).nnz)
        assert graph_moved != bool((other.ratings != first.ratings).any())
        moved.append(graph_moved)
    assert set(moved) == {True, False}


def test_features_count_equally():
    rows = read_item_features("films.csv", "item", ["tags", "year"]).rows
    assert (rows[:, :4].var(axis=0).sum(), rows[:, 4].var()) == pytest.approx((1, 1))


def test_slips_in_a_file_are_named():
    write("slips.csv", "user,item,rating", "a,Alien,1", "b,alien,2", "c,Brazil,3", "d,Heat,about 4")
    with pytest.raises(ValueError, match="line 5 has 'about 4'"):
        read_item_features("slips.csv", "user", ["rating"])
    write("slips.csv", "user,item,rating", "a,Alien,1", "b,alien,2", "c,Brazil,")
    assert read_ratings("slips.csv", "user", "item", "rating").remarks == [
        "Rows left out for having no rating: 1.",
        "Labels such as 'Alien' and 'alien' count as different items.",
    ]


def test_influence(capsys):
    found = json.loads(replay(capsys, "influence star.csv --directed --p 0.5 --runs 1 --json"))
    assert found["best"] == {"node": "hub", "per_round": 10}
    regrets = [each["regret"] for each in found["learners"]]
    assert found["learners"][2] | {"per_round": 0} == {
        "learner": "GraphMOSS",
        "per_round": 0,
        "regret": pytest.approx(400, abs=30),
        "low": None,
        "high": None,
        "behind": {"regret": regrets[2] - min(regrets), "low": None, "high": None},
    }


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("recommend ratings.csv", "modelled, not observed"),
        ("influence star.csv --undirected --p 1", "'hub'"),
    ],
)
def test_text_and_plot(capsys, command, words):
    text = " ".join(replay(capsys, f"{command} --runs 2 --plot out.svg --report a.html").split())
    assert words in text
    assert "95% interval" in text
    assert "Auto" in Path("out.svg").read_text()
    page = html.unescape(Path("a.html").read_text("utf-8"))
    assert all(each in page for each in (words, f"graphbandits replay {command}", " dimension"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("influence star.csv --p 0.5", "--directed"),
        ("influence star.csv --directed", "pass --p"),
        ("influence counts.csv --directed --p 0.5", "--ignore-weights"),
        ("recommend ratings.csv --min-ratings 99", "lower --min-ratings"),
        ("recommend ratings.csv --no-repeat --rounds 31", "more than the 30 items"),
        ("recommend ratings.csv --item user", "three different columns"),
        ("recommend ratings.csv --features films.csv", "go together"),
        ("recommend ratings.csv --features ratings.csv --feature rating", "again"),
        ("recommend ratings.csv --similarity star.csv", "not in the file of similarity: 'f"),
        ("recommend ratings.csv --similarity uneven.csv", "has two weights"),
        ("recommend ratings.csv --similarity negative.csv", "-1"),
    ],
)
def test_mistakes(capsys, command, message):
    write("counts.csv", "source,target,weight", "a,b,7")
    write("uneven.csv", "source,target,weight", "a,b,1", "b,a,2")
    write("negative.csv", "source,target,weight", "a,b,-1")
    assert message in replay(capsys, command)
