"""GraphML. The standard library parses the XML, which is four times as fast as networkx."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from graphbandits._jit.memory import without_collecting
from graphbandits.core.arrays import Bools, Floats, Indices
from graphbandits.core.validation import number
from graphbandits.files.graphs.labels import labels_of
from graphbandits.files.graphs.listing import Listing
from graphbandits.files.text import line_at

_TRUTHS = {"true": True, "false": False}
_DIRECTIONS = {**_TRUTHS, "1": True, "0": False, "directed": True, "undirected": False}


class _FaultError(Exception):
    """Its cause, and some text near it. The parsed tree keeps no line numbers."""


@without_collecting()
def read_graphml(text: str, exact_labels: bool) -> Listing:
    try:
        return _listing(ElementTree.fromstring(text.lstrip()), exact_labels)
    except ElementTree.ParseError as error:
        line = error.position[0] + line_at(text, len(text) - len(text.lstrip())) - 1
        raise ValueError(f"line {line} is not valid XML: {str(error).split(':')[0]}") from None
    except _FaultError as fault:
        cause, place = fault.args[0], text.find(fault.args[1])
        raise ValueError(cause if place < 0 else f"line {line_at(text, place)}: {cause}") from None


def _listing(root: Element, exact_labels: bool) -> Listing:
    space = root.tag[: root.tag.find("}") + 1]
    graphs = root.findall(f"{space}graph")
    if len(graphs) != 1:
        raise ValueError(f"it holds {len(graphs)} GraphML graphs, not one")
    (graph,) = graphs
    if next(graph.iter(f"{space}hyperedge"), None) is not None:
        raise _FaultError("a hyperedge is not an edge between two arms", "hyperedge")
    nodes = {node.get("id", ""): node for node in graph.iter(f"{space}node")}
    if not nodes or "" in nodes:
        raise ValueError("it has a node without an id" if nodes else "it has no nodes")
    edges, keys = list(graph.iter(f"{space}edge")), list(root.iter(f"{space}key"))
    played, revealed = (_ends(edges, end, nodes) for end in ("source", "target"))
    weights, unread = _weights(edges, keys, space)
    two_way = _two_way(graph, edges, space)
    return Listing(
        labels_of(_names(nodes, keys), exact_labels, sort=False)[0],
        np.append(played, revealed[two_way]),
        np.append(revealed, played[two_way]),
        np.append(weights, weights[two_way]),
        directed=True,
        unread=unread,
    )


def _ends(edges: list[Element], end: str, nodes: Iterable[str]) -> Indices:
    place_of = {node: place for place, node in enumerate(nodes)}
    try:
        return np.array([place_of[edge.get(end, "")] for edge in edges], np.int32)
    except KeyError as error:
        (node,) = error.args
        cause = f"an edge ends at {node!r}, which is not a node"
        raise _FaultError(cause, f'{end}="{node}"') from None


def _two_way(top: Element, edges: list[Element], space: str) -> Bools:
    """An edge may state its direction, or else the nearest graph around it that does."""
    usual: dict[Element, str] = {}
    for graph in top.iter(f"{space}graph"):  # The outer ones come first.
        if (stated := graph.get("edgedefault")) is not None:
            usual |= dict.fromkeys(graph.iter(f"{space}edge"), stated)
    words = [edge.get("directed") or usual.get(edge, "undirected") for edge in edges]
    is_two_way = {word: not _is_directed(word) for word in dict.fromkeys(words)}
    return np.array([is_two_way[word] for word in words], bool)


def _is_directed(word: str) -> bool:
    try:
        return _DIRECTIONS[word.strip().lower()]
    except KeyError:
        raise _FaultError(f"{word!r} is neither directed nor undirected", f'="{word}"') from None


def _weights(
    edges: list[Element], keys: list[Element], space: str
) -> tuple[Floats, tuple[str, ...]]:
    """Each edge's, and the names of the other attributes that edges have."""
    names = {key.get("id"): _name_of(key) for key in keys}
    default, others = "1", dict[str, None]()
    for key in keys:
        if _name_of(key).lower() == "weight" and key.get("for", "all") in ("edge", "all"):
            default = key.findtext(f"{space}default", default)
    texts, tag = [default] * len(edges), f"{space}data"
    for place, edge in enumerate(edges):
        for data in edge.findall(tag):
            if (name := names.get(data.get("key"))) is None:
                cause = f"no key {data.get('key')!r} is declared"
                raise _FaultError(cause, f'key="{data.get("key")}"')
            if name.lower() == "weight":
                texts[place] = data.text or ""
            elif name and name.lower() != "id":
                others[name] = None
    numbers = {text: _weight(text) for text in dict.fromkeys(texts)}
    return np.array([numbers[text] for text in texts]), tuple(others)


def _weight(text: str) -> float:
    try:
        return number("a weight", float(_TRUTHS.get(text.strip().lower(), text)), 0)
    except ValueError as error:
        raise _FaultError(f"an edge has the weight {text!r}: {error}", f">{text}<") from None


def _name_of(key: Element) -> str:
    return key.get("attr.name", "")


def _names(nodes: dict[str, Element], keys: list[Element]) -> list[str]:
    """igraph and yEd make up the ids n0, n1, … (n0::n1 in a group), beside the user's names."""
    if not all(re.fullmatch(r"n\d+(::n\d+)*", node) for node in nodes):
        return list(nodes)
    paths = ["{*}data//{*}NodeLabel"]
    for wanted in ("label", "name"):
        ids = (key.get("id", "") for key in keys if _name_of(key) == wanted)
        paths += [f"{{*}}data[@key='{each}']" for each in ids if "'" not in each]
    for path in reversed(paths):
        names = [node.findtext(path) for node in nodes.values()]
        if all(names) and len(set(names)) == len(names):
            return list(map(str, names))
    return list(nodes)
