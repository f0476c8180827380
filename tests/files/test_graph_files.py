import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import dense, digraphs
from hypothesis import HealthCheck, given, settings
from scipy import io, sparse

import graphbandits as gb
from graphbandits.files.graphs import cells

AS_WRITTEN = {"directed": True, "self_loops": False}
NAMED = "ann,bob\nbob,Zoë\nZoë,ann\nann,ann\n"
NUMBERED = "1 2\n2 3\n3 1\n1 1\n"
CYCLE = [[1, 1, 0], [0, 0, 1], [1, 0, 0]]
TABLE = ",ann,bob,Zoë\nann,1,1,0\nbob,0,0,1\nZoë,1,0,0\n"
DIMACS = "c a path\np edge 3 2\ne 1 2\ne 2 3\n"
MTX = "%%MatrixMarket matrix coordinate real general\n% note\n3 3 2\n1 2 0.5\n2 3 1\n"
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>0.25</default></key>
<graph edgedefault="directed">
<node id="a"/><node id="b"/><node id="c"/>
<edge source="a" target="b"><data key="w">0.5</data></edge>
<edge source="b" target="a"/>
</graph></graphml>
"""
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(content, name="graph.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return gb.read_graph(path, **{**AS_WRITTEN, **options})

    return read


@pytest.mark.parametrize(
    "content",
    [
        NAMED,
        *[NAMED.replace(",", separator) for separator in (";", "\t", "|", " ", "   ", ", ", " ; ")],
        *[NAMED.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n")],
        NAMED.replace(",", " ").replace("\n", " # why\n"),
        "0,1\n" + NAMED,
        ",0,1\n0,ann,bob\n1,bob,Zoë\n2,Zoë,ann\n3,ann,ann\n",
        "id,a,b\n0,ann,bob\n1,bob,Zoë\n2,Zoë,ann\n3,ann,ann\n",
        "to_user,from_user\nbob,ann\nZoë,bob\nann,Zoë\nann,ann\n",
        *[NAMED.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
        *[
            header + NAMED
            for header in ("source,target\n", "FROM , TO\n", "Node 1,Node 2\n", "u,v\n")
        ],
        "Our graph\n\n" + NAMED,
        "Our graph,,\nMade on 1 May, 2024\nsource,target\n" + NAMED,
        "sep=;\n" + NAMED.replace(",", ";"),
        "# Directed graph\n# FromNodeId\tToNodeId\n% more\n" + NAMED,
        "from,to\nann,bob\nbob,Zoë\nfrom,to\nZoë,ann\nann,ann\nann,bob",
        '"ann","bob"\n"bob","Zoë"\n"Zoë","ann"\n"ann","ann"\n',
        "target,kind,source\nbob,x,ann\nZoë,y,bob\nann,x,Zoë\nann,x,ann\n",
        ",source,target\n0,ann,bob\n1,bob,Zoë\n2,Zoë,ann\n3,ann,ann\n",
        ",who,whom\n0,ann,bob\n1,bob,Zoë\n2,Zoë,ann\n3,ann,ann\n",
        '"from" "to"\n"1" "ann" "bob"\n"2" "bob" "Zoë"\n"3" "Zoë" "ann"\n"4" "ann" "ann"\n',
        "".join(f",{line}\n" for line in NAMED.split()),
        NAMED.replace(",", " ").replace("\n", " {}\n"),
        TABLE,
        *[TABLE.replace(",", separator) for separator in (";", "\t", " ")],
        TABLE.replace("0", ""),
        TABLE.replace("0", "-"),
        TABLE.replace("0", "FALSE").replace("1", "TRUE"),
        "arm" + TABLE,
        TABLE.replace(",ann,bob,Zoë", ",ANN,BOB,ZOË"),
        "Who sees whom\n" + TABLE,
        "Who sees whom\n" + TABLE.replace(",", " "),
        ",bob,Zoë,ann\nann,1,0,1\nbob,0,1,0\nZoë,0,0,1\n",
        "ann,bob,Zoë\n1,1,0\n0,0,1\n1,0,0\n",
        TABLE.split("\n", 1)[1],
    ],
)
def test_named_arms_as_people_save_them(read, content):
    graph = read(content)
    assert (graph.arms, dense(graph).tolist()) == (("ann", "bob", "Zoë"), CYCLE)


@pytest.mark.parametrize("gap", [",", " , ", ";", "\t", " ", "   "])
def test_quotation_marks_are_read_as_in_a_table(read, gap):
    ann, bob = '"ann, b"', '"the ""bob"""'
    rows = [["from", "to", "note"], [ann, bob, "new"], [ann, "cy"], [bob, '"cy"', '"a, b"']]
    graph = read('# a "note\n' + "\n".join(map(gap.join, rows)))
    assert graph.arms == ("ann, b", 'the "bob"', "cy")
    assert dense(graph).tolist() == [[0, 1, 1], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    "content",
    [
        NUMBERED,
        "3 1\n1\t2\n2 3\n1\t1\n",
        "who whom\n" + NUMBERED,
        NUMBERED.replace("\n", " #first\n", 1),
        "My graph of 3 arms\nwho whom\n" + NUMBERED,
        NUMBERED.replace(" ", ".0,"),
        NUMBERED.replace(" ", "E+00,"),
        ",1,2,3\n1,1,1,0\n2,0,0,1\n3,1,0,0\n",
        "  1 2 3\n1 1 1 0\n2 0 0 1\n3 1 0 0\n",
        "p sp 3 4\n" + "".join(f"a {line}\n" for line in NUMBERED.splitlines()),
    ],
)
def test_numbered_arms_as_people_save_them(read, content):
    graph = read(content)
    assert (graph.arms, dense(graph).tolist()) == ((1, 2, 3), CYCLE)


@pytest.mark.parametrize(
    "content",
    [
        "0,1,0.5\n1,2,1\n",
        "0;1;0,5\n1;2;1\n",
        "0 1 0,5\n1 2 1,0\n",
        '0,1,"0,5"\n1,2,1\n',
        "w,to,from,year\n5e-1,1,0,2020\n1,2,1,2021\n",
        "0 1 {'colour': 'red', 'weight': 0.5}\n1 2 {}\n",
        "0 0.5 0\n0 0 1\n0 0 0\n",
        "0;0,5;0\n0;0;1\n0;0;0\n",
        MTX,
        MTX.lower().replace("\n", " \r\n"),
    ],
)
def test_weights(read, content):
    assert dense(read(content, weights="signal")).tolist() == [[0, 0.5, 0], [0, 0, 1], [0, 0, 0]]
    assert dense(read(content, weights="ignore")).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    with pytest.raises(ValueError, match="pass weights="):
        read(content)


@pytest.mark.parametrize(
    ("content", "arms"),
    [
        ("Ann Lee,Bob Ray\nBob Ray,Cy Fox\n", ("Ann Lee", "Bob Ray", "Cy Fox")),
        ("Ann Lee\tBob, Jr\nBob, Jr\tCy\n", ("Ann Lee", "Bob, Jr", "Cy")),
        ('"Lee; Ann",b\nb,"Lee; Ann"\n', ("Lee; Ann", "b")),
        ("007 7\n7 007\n", ("007", "7")),
        ("# tags\n#a,#b\n#b,#c\n", ("#a", "#b", "#c")),
        ("from,to\nto,fro\n", ("from", "to", "fro")),
        ("NA,EU\nEU,null\n", ("NA", "EU", "null")),
        ("30 10\n10 -5\n", (-5, 10, 30)),
        ("hub 1\nhub 2\nhub 3\n", ("hub", "1", "2", "3")),
        ("hub core\ncore edge\n1 2\n2 3\n3 1\n1 3\n", ("hub", "core", "edge", "1", "2", "3")),
        ("a b\nc d\n", tuple("abcd")),
        ("1 99999999999999999\n", (1, 99999999999999999)),
        ("1 2 1\n2 3 1\n3 1 1\n", (1, 2, 3)),
    ],
)
def test_labels(read, content, arms):
    assert read(content).arms == arms


@given(digraphs.filter(lambda matrix: len(matrix) > 3))
@reuses_folder
def test_files_that_libraries_write(tmp_path, matrix):
    path, graph = tmp_path / "graph", gb.Graph(matrix, self_loops=True)
    matrix, network = dense(graph), graph.to_networkx()
    for write in (
        lambda: nx.write_edgelist(network, path),
        lambda: nx.write_graphml(network, path),
        lambda: nx.to_pandas_edgelist(network).to_csv(path),
        lambda: pd.DataFrame(matrix).to_csv(path),
        lambda: pd.DataFrame(matrix > 0).to_csv(path, index=False),
        lambda: np.savetxt(path, matrix),
        lambda: np.savetxt(path, np.argwhere(matrix)),
        lambda: io.mmwrite(path.with_suffix(".mtx"), matrix),
        lambda: io.mmwrite(path.with_suffix(".mtx"), sparse.coo_array(matrix), field="pattern"),
    ):
        write()
        (written,) = tmp_path.iterdir()
        copy = gb.read_graph(written, directed=True)
        written.unlink()
        assert (copy.arms, dense(copy).tolist()) == (graph.arms, matrix.tolist())


def test_true_and_false_as_weights_in_graphml(read):
    network = nx.DiGraph([("a", "b", {"weight": True}), ("b", "a", {"weight": False})])
    written = "\n".join(nx.generate_graphml(network))
    for content in (written, written.replace("True", "true").replace("False", "false")):
        assert dense(read(content, weights="signal")).tolist() == [[0, 1], [0, 0]]


def test_the_nearest_statement_of_direction_counts_in_graphml(read):
    inner = '<graph edgedefault="undirected"><node id="d"/><edge source="c" target="d"/></graph>'
    content = GRAPHML.replace('<node id="c"/>', f'<node id="c">{inner}</node>')
    content = content.replace('source="b" target="a"', 'source="b" target="c" directed="True"')
    graph = read(content, weights="ignore")
    assert [graph.reveals(arm) for arm in "abcd"] == [("b",), ("c",), ("d",), ("c",)]


def test_yeds_labels_name_the_arms_in_groups_too(read):
    def node(name, label, inner=""):
        shape = f"<y:ShapeNode><y:NodeLabel>{label}</y:NodeLabel></y:ShapeNode>"
        return f'<node id="{name}"><data key="d">{shape}</data>{inner}</node>'

    group = node("n0", "team", f"<graph>{node('n0::n0', 'ann')}</graph>")
    graph = read(
        '<graphml xmlns:y="http://www.yworks.com/xml/graphml"><key id="d" for="node"/>'
        f'<graph edgedefault="directed">{group}{node("n1", "bob")}'
        '<edge source="n0::n0" target="n1"/></graph></graphml>'
    )
    assert (graph.arms, graph.reveals("ann")) == (("team", "ann", "bob"), ("bob",))


@pytest.mark.parametrize("number", ["5.000000e-001", "0.500000e+000", "1e-100"])
def test_exponents_of_three_digits_in_matrix_market(read, number):
    assert dense(read(MTX.replace("0.5", number), weights="signal"))[0, 1] == float(number)


def test_formats_that_state_their_direction(read):
    path = read(gzip.compress(DIMACS.encode()), "path.clq.gz", directed=None)
    assert (path.arms, path.reveals(2)) == ((1, 2, 3), (1, 3))
    assert "Each edge counts both ways." in path.remarks
    assert read(DIMACS + "e 2 1\ne 3 2\n", directed=None).reveals(2) == (1, 3)
    directed = read(GRAPHML, directed=None, weights="signal")
    assert dense(directed).tolist() == [[0, 0.5, 0], [0.25, 0, 0], [0, 0, 0]]
    undirected = GRAPHML.replace('"directed"', '"undirected"').replace('target="a"', 'target="c"')
    assert read(undirected, directed=None, weights="ignore").reveals("b") == ("a", "c")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a b 0.5\nb c 1\n", ["directed=", "self_loops=", "weights="]),
        ("a b\nb a\n", ["self_loops="]),
        ("person,friend\nann,bob\n", ["header=", "directed=", "self_loops="]),
        ("A,B\nann,bob\n", ["header=", "directed=", "self_loops="]),
        ("3 2\n1 2\n1 3\n", ["header=", "directed=", "self_loops="]),
        ("1 1\n0 1\n", ["format="]),
        ("a b 1 2020\nb c 1 2021\n", ["columns="]),
        (DIMACS, ["self_loops="]),
        (TABLE.replace("ann,1", "ann,0"), ["self_loops="]),
        ("Ann bob\nbob ann\n", ["exact_labels="]),
    ],
)
def test_one_error_names_every_missing_option(read, content, options):
    with pytest.raises(ValueError, match="pass") as error:
        read(content, directed=None, self_loops=None)
    assert [
        word for word in str(error.value).replace("True", " ").split() if word.endswith("=")
    ] == options


def test_the_options_settle_it(read):
    assert read("person,friend\nann,bob\n", header=True).arms == ("ann", "bob")
    assert len(read("person,friend\nann,bob\n", header=False)) == 4
    assert read("3 2\n1 2\n1 3\n", header=True).reveals(3) == ()
    assert read("10,20\n0,1\n0,0\n", format="table", header=True).reveals(10) == (20,)
    assert read("from,to\na,Store # 1\n", exact_labels=True).arms == ("a", "Store # 1")
    assert read("1 1\n0 1\n", format="table").reveals(0) == (0, 1)
    assert read("1 1\n0 1\n", format="edges").reveals(0) == (1,)
    assert read("a b 1 2020\nb c 1 2021\n", columns=[2, 1]).reveals("b") == ("a",)
    assert read("day,who,whom\n1,a,b\n", columns=["Whom", "who"]).reveals("b") == ("a",)
    assert read("Ann ann\n1 ann\n", exact_labels=True).arms == ("Ann", "ann", "1")
    assert read(NUMBERED, arms=[4, 3, 2, 1]).reveals(1) == (2, 1)
    assert read(MTX, arms=["x", "y", "z"], weights="ignore").reveals("x") == ("y",)
    assert read(TABLE, directed=None, self_loops=None).reveals("bob") == ("Zoë",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no edges"),
        ("# nothing\nsource,target\n", "no edges"),
        ("from,to,weight\na,b,5%\n", "line 2 has '5%'"),
        ("0 1 {'prob': 0.5}\n", "no weights, unless in 'prob'"),
        (GRAPHML.replace('"Weight"', '"prob"'), "no weights, unless in 'prob'"),
        ("eve\n" + NAMED, "line 1 has only 'eve'"),
        ("a->b\nb->c\n", "line 1 does not name two arms"),
        ("1: 2, 3\n2: 3, 1\n", "line 1 has '1: 2'"),
        ("from,to\n0.5,1\n1.5,0.50\n", "line 3 has '0.50'"),
        (NAMED + "ann,bob # why\n", "line 5 has 'bob # why'"),
        (NUMBERED + "#REF! 2\n", "line 5 has the error #REF!"),
        (NUMBERED + "1.200 2\n2 1.200\n", "line 5 has '1.200'"),
        (NAMED + "Zoe\u0308,bob\n", "line 5 .* one arm spelled two ways"),
        (NAMED + "bob.,ann\n", "line 5 .* one arm spelled two ways"),
        ("target,weight\na,0.5\nb,1\n", "does not start with two arms"),
        ("1 2 ok\n2 3 ok\n", "line 1 has a third cell that is not a weight; pass columns="),
        (NUMBERED + "4\n", "line 5 does not name two arms"),
        ("4\n" + NUMBERED, "line 1 does not name two arms"),
        (NAMED + ",bob\n", "line 5 does not name two arms"),
        (NUMBERED + "1 2 3 4\n", "line 5 has 4 cells"),
        (NUMBERED + "\n1 3 0.5\n", "line 1 has no weight, and line 6 has"),
        (NUMBERED + "2 x\n", "line 5 has 'x', and the other arms are numbers"),
        (NUMBERED + "2 NaN\n3 NaN\n", "line 5 has 'NaN'"),
        (NAMED + '"ann,bob\nbob,ann"\n', "quotation mark is out of place on line 5"),
        ("a b 1\nb c heavy\n", "line 2 has 'heavy'"),
        ("a b 1\nb c -1\n", "line 2 has the weight -1"),
        ("a b 1\nb c nan\n", "line 2 has the weight nan"),
        ("a b 1\nb c 7\n", "line 2 must be between 0 and 1"),
        ("a b 1\nb c 1\na b 0.5\n", "line 3 has two weights, 1 and 0.5"),
        (TABLE.replace("0,0,1", "0,0"), "line 3 has 2 entries where 3"),
        (TABLE.replace("0,0,1", "0,yes,1"), "line 3 has 'yes'"),
        (TABLE.replace("\nbob", "\nrob"), "line 3 has 'rob', which no column has"),
        ("1 0 0 1\n" * 5, "lines 1 to 5 have 5 rows and 4 columns.*header="),
        (DIMACS.replace("e 2 3", "e 2 4"), "line 4 has '4', but the arms are numbered 1 to 3"),
        (DIMACS.replace("e 2 3", "e 2"), "line 4 is not like `e 1 2`"),
        (DIMACS.replace("e 2 3\n", ""), "line 2 declares 2 edges, but the file has 1"),
        (DIMACS.replace("3 2\n", "three 2\n"), "line 2 is not like `p edge"),
        (MTX.replace("0.5", "0,5"), "line 4 has '1 2 0,5'"),
        (MTX.replace("real", "integer"), "line 4 has '1 2 0.5'"),
        (MTX.replace("real", "complex"), "line 1 has 'complex'"),
        (MTX.replace("2 3 1", "2 4 1"), "line 5: .*out of bounds"),
        (MTX.replace("3 3 2", "3 4 2"), "line 3 declares 3×4"),
        (MTX.replace("3 3 2", "3 3 400000000"), "line 3 declares 400,000,000 entries"),
        (GRAPHML.replace("</edge>", ""), "line 8 is not valid XML"),
        (GRAPHML.replace('"directed"', '"both"'), "line 4: 'both' is neither directed nor"),
        (GRAPHML.replace("0.5", "half"), "line 6: .*'half'"),
        (GRAPHML.replace("0.5", "-0.5"), "line 6: .*0 or more"),
        (GRAPHML.replace('target="a"', 'target="z"'), "line 7: an edge ends at 'z'"),
        ("digraph G {\na -> b\n}", "looks like DOT"),
        ('{"nodes": [1, 2]}', "looks like JSON"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(read, content, cause):
    with pytest.raises(ValueError, match=rf"graph\.txt: .*{cause}"):
        read(content, weights="signal")


def test_line_numbers_carry_across_blocks(read, monkeypatch):
    monkeypatch.setattr(cells, "_BLOCK", 5)
    assert dense(read("# top\n\n" + NUMBERED * 3)).tolist() == CYCLE
    with pytest.raises(ValueError, match="line 15 does not name"):
        read("# top\n\n" + NUMBERED * 3 + "7")


def test_a_distance_is_not_taken_for_a_weight(read):
    content = "from,to,Distance (km)\n1,2,0.5\n2,3,0.25\n"
    with pytest.raises(ValueError, match=r"'Distance \(km\)' looks like a distance"):
        read(content, weights="precision")
    assert read(content, weights="ignore").edge_count == 2
    assert read(content, weights="signal", columns=[1, 2, 3]).weights == "signal"
