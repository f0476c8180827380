"""Road networks from files and networkx, and `graphbandits replay route`."""

import json
from pathlib import Path

import networkx
import pandas as pd
import pytest

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.files.roads import read_road_log

ROADS = {(1, 3): 2.0, (3, 4): 0.0, (4, 5): 3.5, (3, 2): 1.0, (2, 5): 1.0, (3, 5): 4.0}
HEAD = ["<NUMBER OF LINKS> 6", "<FIRST THRU NODE> 3\t", "<END OF METADATA>", "", "~ from to ;"]
LINKS = [f"\t{a}\t{b}\t900\t7\t{time}\t0.15\t4\t;" for (a, b), time in ROADS.items()]
LOG = [f"2024-01-0{d},{a},{b},{1 if b == 5 == a + 2 else d}" for d in (3, 1, 2) for a, b in ROADS]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("net.tntp", *HEAD, *LINKS)
    write("flow.tntp", "From \tTo \tVolume \tCost ", *(f"{a} \t{b} \t80 \t{b}" for a, b in ROADS))
    write("map.csv", "from,to,minutes", *(f"{a},{b},{time}" for (a, b), time in ROADS.items()))
    write("log.csv", "round,from,to,time", *LOG)


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def replay(capsys, arguments):
    status = main(f"replay route --source 1 --sink 5 --runs 2 {arguments}".split())
    out, error = capsys.readouterr()
    return error if status else out


def test_every_source_gives_the_same_roads():
    timed = [(*road, {"minutes": time}) for road, time in ROADS.items()]
    doubled = networkx.MultiDiGraph([(1, 3, {"minutes": 9}), *timed])
    networks = [
        gb.graphs.road_network("net.tntp"),
        gb.graphs.road_network("map.csv", directed=True),
        gb.graphs.road_network(doubled, time="minutes"),
        gb.graphs.road_network(ROADS),
        gb.graphs.road_network(pd.read_csv("map.csv")[["minutes", "to", "from"]]),
    ]
    assert all(network.times == ROADS for network in networks)
    assert gb.graphs.road_network(networkx.path_graph(2)).times == {(0, 1): 1, (1, 0): 1}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["to,time", "2,4", "5,7", "5,12"], "the column 'time' does not look like one"),
        (["from,to,time", "1,2,4 min", "2,5,7 min"], "no times could be read from 'time'"),
        (["from,to,travel_time,value", "1,2,4,8", "2,5,7,9"], "may be in 'travel_time'"),
    ],
)
def test_a_maps_times_are_never_passed_over(capsys, lines, message):
    assert message in replay(capsys, write("bad.csv", *lines) + " --directed")


def test_times_that_are_missing_or_go_by_another_name(capsys):
    write("bare.csv", "from,to,street", *(f"{a},{b},High Street" for a, b in ROADS))
    assert set(gb.graphs.road_network("bare.csv", True).times.values()) == {1}
    assert "gives them no times" in replay(capsys, "map.csv --directed --means bare.csv")
    with pytest.raises(ValueError, match="time='minutes'"):
        gb.problems.Route(networkx.Graph([(1, 2, {"minutes": 3})]), 1, 2)
    with pytest.raises(ValueError, match="must be from, to and perhaps time"):
        gb.graphs.road_network(pd.read_csv("map.csv")[["to", "minutes"]])
    with pytest.raises(ValueError, match=r"road_network\(file, directed=…\)"):
        gb.problems.Route("map.csv", 1, 5)


def test_no_route_passes_through_a_zone():
    problem = gb.problems.Route("net.tntp", 1, 5)
    assert set(ROADS) - set(problem.roads) == {(3, 2), (2, 5)}
    assert gb.problems.Route(**problem.arguments()).roads == problem.roads


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*HEAD, *LINKS[:-1]], "declares 6 links, but lists 5"),
        ([*HEAD, *LINKS[:-1], "3 5 900 7"], "line 11 has 4 cells"),
        ([*HEAD, *LINKS[:-1], "3 x 900 7 1 1 1"], "line 11 has 'x'"),
        ([*HEAD, *LINKS[:-1], "3 5 900 7 nan 1 1"], "line 11 has 'nan'"),
        (["<TOTAL OD FLOW> 5", "Origin 1", "1 : 0.0; 2 : 5.0;"], "lists trips"),
        (["Node X Y ;", "1 5 7 ;"], "not a link"),
        (HEAD, "no links"),
    ],
)
def test_a_damaged_tntp_file(lines, message):
    with pytest.raises(ValueError, match=f"bad.tntp: .*{message}"):
        gb.graphs.road_network(write("bad.tntp", *lines))


def test_a_log_is_sorted_and_its_gaps_are_filled():
    write("gaps.csv", "round,from,to,time", "10,1,3,7", "9,1,3,6", "9,3,4,", "10,3,4,2", "11,1,3,8")
    log = read_road_log("gaps.csv", list(ROADS))
    assert (log.roads, log.times.T.tolist()) == ([(1, 3), (3, 4)], [[6, 7, 8], [2, 2, 2]])
    assert "2 of 6" in log.remarks[-1]


def test_replaying_a_log(capsys):
    found = json.loads(replay(capsys, "net.tntp --times log.csv --json"))
    assert (found["rounds"], found["best"]) == (3, {"route": [1, 3, 5], "per_round": 3})
    by_map = found["learners"][1]
    assert (by_map["learner"], by_map["per_round"], by_map["regret"]) == ("FollowMap", 6, 9)


def test_replaying_means_with_a_plot(capsys):
    text = " ".join(
        replay(capsys, "net.tntp --means flow.tntp --plot out.svg --report a.html").split()
    )
    assert "1 → 3 → 5, which takes 8.00" in text
    assert "FollowMap 2,000.00 2,000.00" in text  # The map's route takes 12, in each of 500 rounds.
    assert Path("out.svg").stat().st_size
    assert "The roads that a route may use" in Path("a.html").read_text("utf-8")
    assert "ComBand" in replay(capsys, "map.csv --undirected --feedback total")


@pytest.mark.parametrize(
    ("arguments", "row", "message"),
    [
        ("map.csv", "", "--directed (a row `a b` is a one-way road) or --undirected"),
        ("net.tntp --source 5 --sink 1", "", "there is no route from 5 to 1"),
        ("net.tntp --sink 77", "", "the sink '77' is on no road"),
        ("net.tntp --times bad.csv", "2024-01-01,5,1,2", "line 20 has a road from '5' to '1'"),
        ("net.tntp --times bad.csv", "2024-01-01,1,3,9", "line 8 gives the road (1, 3) a time"),
        ("net.tntp --times bad.csv", "2024-01-04,1,3,-9", "line 20 has the negative time"),
    ],
)
def test_errors_name_their_cause(capsys, arguments, row, message):
    write("bad.csv", "round,from,to,time", *LOG, row)
    assert message in replay(capsys, arguments)
