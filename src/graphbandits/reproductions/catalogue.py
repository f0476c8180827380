"""The reproductions by name. Nothing heavy is imported until one is run."""

import importlib
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from graphbandits.reproductions.findings import Finding
    from graphbandits.reproductions.job import ReproductionJob


class CatalogueEntry(NamedTuple):
    """A reproduction's title, and the files that it can take."""

    title: str
    files: tuple[str, ...] = ()
    """The fields of a `ReproductionJob` that can take the place of its generated data."""


CATALOGUE = {
    "observability": CatalogueEntry("Regret grows as √T, T^(2/3) or T"),
    "graph-size": CatalogueEntry("From experts to bandits: √α and δ^(1/3)"),
    "implicit-exploration": CatalogueEntry("Implicit exploration against mixing"),
    "erdos-renyi": CatalogueEntry("Random graphs that are shown"),
    "unknown-r": CatalogueEntry("Random side observations at an unknown rate"),
    "noisy-grid": CatalogueEntry("Noisy observations on a grid"),
    "random-weights": CatalogueEntry("The effective independence number of random weights"),
    "faint-edges": CatalogueEntry("Edges of weight ε cost a factor of 1/ε"),
    "hidden-graphs": CatalogueEntry("Graphs that are never shown"),
    "spectral": CatalogueEntry("Spectral bandits against LinUCB", ("network", "ratings")),
    "effective-dimension": CatalogueEntry(
        "Effective dimension against the horizon", ("network", "ratings")
    ),
    "influence": CatalogueEntry("BARE against GraphMOSS", ("network",)),
    "side-streets": CatalogueEntry("Paths with and without side streets"),
}


def module_of(name: str) -> str:
    return f"graphbandits.reproductions.scripts.{name.replace('-', '_')}"


def reproduce(name: str, job: "ReproductionJob") -> "Finding":
    finding: Finding = importlib.import_module(module_of(name)).run(job)
    return finding
