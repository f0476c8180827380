import math

import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import (
    Check,
    Finding,
    Panel,
    at_most,
    between,
    exponent,
    mean,
    ratio,
)
from graphbandits.reproductions.job import ReproductionJob

CLAIM = (
    "The effective independence number α* = min α(ε)/ε² (Kocák, Neu and Valko 2016) stays far "
    "below K when weights are random. The rules are derived from that definition. Weights of at "
    "least 1/2 give α* ≤ 4. Under U(0, 1), α(ε) is about ln K/ln(1/ε), so α* grows as ln K, more "
    "slowly than √K. Halving every weight multiplies α* by 4, up to K."
)
LAWS = {"U(0, 1)": (0, 1), "U(½, 1)": (0.5, 1), "U(0, ½)": (0, 0.5), "No edges": (0, 0)}


def effective_independence(arms: int, law: tuple[float, float], rng: np.random.Generator) -> float:
    weights = rng.uniform(*law, (arms, arms))
    np.fill_diagonal(weights, 1)
    return gb.Graph(weights, weights="signal").effective_independence_number(math.inf).upper


def run(job: ReproductionJob) -> Finding:
    sizes, draws = job.size(([5, 10, 20, 40, 60, 80], 20), ([5, 7, 9], 3))
    rng = np.random.default_rng(job.seed)
    found = {
        name: np.array([[effective_independence(k, law, rng) for _ in range(draws)] for k in sizes])
        for name, law in LAWS.items()
    }
    whole, heavy, light, none = found.values()
    fourfold = mean(np.minimum(4 * whole[-1], sizes[-1]))
    checks = [
        at_most("Largest α* under U(½, 1)", 4, heavy.max(), none.max()),
        Check(
            f"Exponent of K from {sizes[-3]} up, under U(0, 1)",
            exponent(sizes[-3:], whole[-3:]),
            most=0.5,
            control=exponent(sizes[-3:], none[-3:]),
        ),
        between(
            f"α* under U(0, ½) / min(K, 4 α* under U(0, 1)), at K = {sizes[-1]}",
            0.9,
            1.1,
            ratio(mean(light[-1]), fourfold),
            ratio(mean(none[-1]), fourfold),
        ),
    ]
    series = {name: mean(each) for name, each in found.items()}
    panel = Panel("Random weights", "Arms K", sizes, series, "α*")
    setup = (
        f"{draws} directed graphs of each size and law, with every weight drawn independently and "
        "self-loops of weight 1. Each α* is exact."
    )
    return Finding(CLAIM, setup, checks, [panel], control="a graph with no edges")
