import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, grows_as, worst
from graphbandits.reproductions.job import GAPS, WORST_GAP, ReproductionJob, needle

CLAIM = (
    "If every edge between two arms has a weight of 0 or ε, then α* = min(K, α/ε²). So while "
    "α/ε² is below K, Exp3-WIX's regret grows as √(αT)/ε, up to logarithms (Kocák, Neu and Valko "
    "2016, Theorem 2)."
)
ARMS = 32


def faint_cliques(count: int, inverse_square: float) -> gb.Graph:
    size = ARMS // count
    weights = np.kron(np.eye(count), np.full((size, size), inverse_square**-0.5))
    np.fill_diagonal(weights, 1)
    return gb.Graph(weights, weights="signal")


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((10_000, 16), (200, 3))
    # Each point is α, 1/ε² and T. None has α/ε² above K/4.
    sweeps = {
        "α": [(alpha, 2, horizon) for alpha in (1, 2, 4)],
        "1/ε²": [(1, inverse_square, horizon) for inverse_square in (1, 2, 4, 8)],
        "T": [(4, 2, rounds) for rounds in (horizon // 4, horizon, 4 * horizon)],
    }
    played = {}
    for alpha, inverse_square, rounds in set().union(*sweeps.values()):
        envs = [needle(faint_cliques(alpha, inverse_square), gap) for gap in GAPS]
        regrets = job.regrets([gb.Exp3WIX(), gb.Uniform()], envs, rounds, runs)
        played[alpha, inverse_square, rounds] = regrets
    checks, panels = [], []
    for place, (symbol, points) in enumerate(sweeps.items()):
        regret, uniform = np.stack([played[point] for point in points], axis=1)
        values = [point[place] for point in points]
        checks.append(grows_as(f"Exponent of {symbol}", 1 / 2, values, regret, uniform))
        series = {"Exp3-WIX": worst(regret), "Uniform": worst(uniform)}
        guide = 0.7 * series["Exp3-WIX"][0, 0] * np.sqrt(np.divide(values, values[0]))
        held = [f"{name} = {value:,}" for name, value in zip(sweeps, points[0]) if name != symbol]
        panels.append(Panel(", ".join(held), symbol, values, series, guides={"Slope 1/2": guide}))
    setup = (
        f"K = {ARMS} arms form α equal cliques with edges of weight ε, over {runs} runs. Losses "
        f"are Bernoulli with mean 1/2, and one arm is better by a gap. {WORST_GAP}"
    )
    return Finding(CLAIM, setup, checks, panels)
