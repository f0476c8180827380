"""Does `Auto` do as well with 10,000 actions as with 50?

"Finer" divides each step of the 50 into 204. "Longer", for stock, goes on in the same steps, far
beyond any demand. Shares are of what knowing the value would earn, summed over a problem's series.
"""

import argparse
from pathlib import Path

import numpy as np
from series import PROBLEMS, Series

import graphbandits as gb
from graphbandits.problems import Stock, Timeout
from graphbandits.simulate.measurements import mean_interval

MOST_ROUNDS, MOST_SERIES = 1200, 30
GRIDS = ("50 actions", "Finer", "Longer")


def regridded(series: Series) -> list[Series]:
    problem = series.problem
    (name, amounts), *terms = problem.arguments().items()
    step = np.ceil(amounts[-1] / 49) if isinstance(problem, Stock) else amounts[-1] / 49
    coarse = amounts if isinstance(problem, Timeout) else amounts[0] + step * np.arange(50)
    grids = [coarse, np.interp(np.arange(49 * 204 + 1) / 204, range(50), coarse)]
    grids += [step * np.arange(10_000)] * isinstance(problem, Stock)
    problems = [type(problem)(**dict(terms), **{name: grid}) for grid in grids]
    return [series._replace(problem=each, values=series.values[:MOST_ROUNDS]) for each in problems]


def report(kind: str, everything: list[Series], runs: int) -> None:
    payoffs, knowing = [], []
    for series in map(regridded, everything[:: -(-len(everything) // MOST_SERIES) | 1]):
        found = [gb.compare(gb.Auto(), each.env, runs=runs, checkpoints=1) for each in series]
        payoffs.append([-each.loss[0, :, 0] for each in found])
        knowing.append(abs(series[1].knowing))
    shares, _, highs = mean_interval(np.sum(payoffs, axis=0) / sum(knowing))
    cells = [f"{share:.1%} ± {100 * (high - share):.1f}" for share, high in zip(shares, highs)]
    print(f"| {kind} | {len(knowing)} | {' | '.join([*cells, ''][: len(GRIDS)])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--runs", type=int, default=4)
    options = parser.parse_args()
    print(f"| Problem | Series | {' | '.join(GRIDS)} |\n" + "| --- " * 5 + "|")
    for kind in options.problems:
        report(kind, list(PROBLEMS[kind](options.folder)), options.runs)


main()
