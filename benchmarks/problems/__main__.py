"""`Auto` beside the practitioner's baselines, river and Vowpal Wabbit, on real series."""

import argparse
import itertools
import json
from pathlib import Path

import numpy as np
from baselines import baselines_for
from peers import GRID_SIZES, SETTINGS, payoff_table, peer_total
from series import PROBLEMS, Series

import graphbandits as gb
from graphbandits.simulate.measurements import mean_interval

RUNS = 10
TRIAL_SERIES, TRIAL_ROUNDS = 6, 1500


def totals(learners: list[gb.Learner], env: gb.envs.Environment, runs: int) -> np.ndarray:
    """By learner and run."""
    return -gb.compare(learners, env, runs=runs, checkpoints=1, progress=False).loss[:, :, 0]


def baseline_totals(series: Series) -> list[float]:
    runs = 2 if len(series.values) > 100_000 else RUNS
    return totals(baselines_for(series.problem), series.env, runs).mean(axis=1).tolist()


def shown_everything(series: Series) -> np.ndarray:
    """Each learner's total when it is shown every hidden value."""
    env = gb.envs.Replay(series.problem, series.values, show_all=True)
    readers = [gb.Auto(), *(each for each in baselines_for(env.problem) if each.needs.problems)]
    table = gb.envs.Table(-payoff_table(env), gb.graphs.full(len(env.graph)))
    experts = totals([gb.Auto(), gb.AdaHedge()], table, 1)
    return np.append(totals(readers, env, 2).mean(axis=1), experts)


def peer_totals(everything: list[Series]) -> dict[str, float]:
    """Each library's best setting, picked on the opening of a few series, over all the series."""
    trials = [
        gb.envs.Replay(series.problem, series.values[:TRIAL_ROUNDS])
        for series in everything[:: max(len(everything) // TRIAL_SERIES - 1, 1)]
    ]
    found = {}
    for library, plays in SETTINGS.items():
        name, arms = max(
            itertools.product(plays, GRID_SIZES),
            key=lambda each: sum(peer_total(plays[each[0]], env, each[1]) for env in trials),
        )
        total = sum(peer_total(plays[name], series.env, arms) for series in everything)
        found[f"{library}'s {name}, {arms} actions"] = total
    return found


def report(kind: str, everything: list[Series], peers: dict[str, float]) -> None:
    knowing = np.abs([series.knowing for series in everything])
    auto = np.array([totals([gb.Auto()], series.env, RUNS)[0] for series in everything])
    baselines = np.array([baseline_totals(series) for series in everything])
    (total,), _, (high,) = mean_interval(auto.sum(axis=0)[np.newaxis])
    names = [each.label for each in baselines_for(everything[0].problem)]
    trailing = (baselines.max(axis=1) - auto.mean(axis=1)) / knowing
    reference = sum(map(shown_everything, everything)).max()
    peer = max(peers, key=peers.get)
    cells = [
        kind,
        f"{total / knowing.sum():.1%} ± {100 * (high - total) / knowing.sum():.1f}",
        ", ".join(f"{n} {each / knowing.sum():.1%}" for n, each in zip(names, baselines.sum(0))),
        f"{(trailing <= 0.01).sum()} of {len(trailing)}",
        f"{reference / knowing.sum():.1%}",
        f"{peer}: {peers[peer] / knowing.sum():.1%}",
        f"{(reference - total) / (reference - peers[peer]):.2f}",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    for place in np.flatnonzero(trailing > 0.01):
        print(f"<!-- {everything[place].name} trails by {trailing[place]:.1%} -->")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--keep", type=Path, help="a file that keeps the peers' totals")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    columns = ["Problem", "`Auto`", "Baselines", "Within 1%", "Shown everything"]
    print("| " + " | ".join([*columns, "Best peer", "Shortfall"]) + " |\n" + "| --- " * 7 + "|")
    for kind in options.problems:
        everything = list(PROBLEMS[kind](options.folder))
        if kind not in kept:
            kept[kind] = peer_totals(everything)
        if options.keep:
            options.keep.write_text(json.dumps(kept))
        report(kind, everything, kept[kind])


main()
