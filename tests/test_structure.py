"""Rules about the source itself. `lint-imports` checks the layers."""

import ast
import re
from collections import Counter
from pathlib import Path

import networkx

import graphbandits as gb

PACKAGE = Path(gb.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text("utf-8"))
    )
    for path in PACKAGE.rglob("*.py")
}


def nodes_of(kind):
    return [(m, node) for m, tree in TREES.items() for node in ast.walk(tree) if type(node) is kind]


def test_no_modules_import_each_other_in_a_circle():
    imports = networkx.DiGraph()
    for module, node in nodes_of(ast.ImportFrom):
        for name in node.names:
            inner = f"{node.module}.{name.name}"
            imports.add_edge(module, inner if inner in TREES else node.module)
    assert len(imports) > len(TREES) / 2
    assert [each for each in networkx.strongly_connected_components(imports) if len(each) > 1] == []


def test_every_class_says_what_it_is():
    assert [node.name for _, node in nodes_of(ast.ClassDef) if not ast.get_docstring(node)] == []


def test_only_public_names_have_two_meanings():
    counts = Counter(node.name for _, node in nodes_of(ast.ClassDef))
    assert {name for name in counts if counts[name] > 1} == {"Custom", "Influence", "Table"}


def test_only_the_commands_name_flags():
    naming = {
        module.split(".")[1]
        for module, node in nodes_of(ast.Constant)
        if isinstance(node.value, str) and re.search(r"(?<![\w!-])--[a-z]", node.value)
    }
    assert naming == {"cli"}
