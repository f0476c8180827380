"""`Auto` against river and against each case's best published learner.

    python benchmarks/league [FOLDER] [--part tuning] [--keep rivals.json]

FOLDER holds `social/`. Without it, preferential attachment stands in for those graphs.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import rivals
from cases import cases

import graphbandits as gb

PICKING_SEED, SCORING_SEED = 1, 0


def regrets(case, env, learners, seed, share=1.0):
    """By learner and run, for losses scaled to [0, 1]."""
    runs = int(share * np.clip(4e8 / (case.horizon * (case.arms + 100)), 12, 100))
    results = gb.compare(
        learners, env, case.horizon, runs, seed, against=case.against, checkpoints=1, progress=False
    )
    return results.regret[:, :, -1] / np.ptp(env.loss_range)


def best_of(case, env, learners):
    """Picked on other seeds than it is scored on."""
    if len(learners) > 3:
        first_look = regrets(case, env, learners, PICKING_SEED + 1, share=0.17).mean(axis=1)
        learners = [learners[place] for place in np.argsort(first_look)[:3]]
    if len(learners) > 1:
        learners = [learners[regrets(case, env, learners, PICKING_SEED).mean(axis=1).argmin()]]
    return learners[0].label, regrets(case, env, learners, SCORING_SEED)[0].tolist()


def rival_scores(case, env):
    scores = {"published": best_of(case, env, rivals.published(env.graph, case.horizon))}
    # river needs its own loss, and would take a noisy observation for an exact one.
    if env.graph.has_self_loops and case.graph not in ("bandit", "signal", "precision"):
        coins = isinstance(env, gb.envs.Bernoulli | gb.envs.Switching) or vars(env).get("coins")
        scores["river"] = best_of(case, env, rivals.river(coins, fed=False))
        scores["river fed"] = best_of(case, env, rivals.river(coins, fed=True))
    return scores


def log_ratios(ours, theirs):
    """Of mean regret + 1, first as measured and then for 400 resamples of the runs."""
    picks = np.random.default_rng(len(ours)).integers(len(ours), size=(401, len(ours)))
    picks[0] = np.arange(len(ours))
    ends = [np.log1p(np.array(each)[picks].mean(axis=1).clip(0)) for each in (ours, theirs)]
    return ends[0] - ends[1]


def geometric_mean(logs):
    if not logs:
        return ""
    # Each case is resampled on its own.
    mixed = np.mean([np.roll(each[1:], place) for place, each in enumerate(logs)], axis=0)
    low, high = np.exp(np.percentile(mixed, [2.5, 97.5]))
    return f"{np.exp(np.mean([each[0] for each in logs])):.2f} ({low:.2f} to {high:.2f})"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--keep", type=Path, help="a file that keeps the rivals' scores")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    ratios = {}
    print_row("Kind", "Case", "`Auto`", "Best published", "Its regret", "Ratio", "river", "Fed")
    print_row(*["---"] * 8)
    for case in cases(options.part):
        env = case.env(options.folder)
        if case.name not in kept:
            kept[case.name] = rival_scores(case, env)
            if options.keep:
                options.keep.write_text(json.dumps(kept))
        ours, scores = regrets(case, env, [gb.Auto()], SCORING_SEED)[0], kept[case.name]
        ratios[case] = {name: log_ratios(ours, runs) for name, (_, runs) in scores.items()}
        means = {name: f"{np.mean(runs):,.1f}" for name, (_, runs) in scores.items()}
        best = f"`{scores['published'][0]}`", means["published"]
        ratio = f"{np.exp(ratios[case]['published'][0]):.2f}"
        others = (means.get(name, "") for name in ("river", "river fed"))
        print_row(case.kind, case.name, f"{ours.mean():,.1f}", *best, ratio, *others)
    print()
    print_row("Losses", "Over the best published", "Over river", "Over river, fed")
    print_row(*["---"] * 4)
    for kind in [*dict.fromkeys(case.kind for case in ratios), "all"]:
        rows = [each for case, each in ratios.items() if kind in (case.kind, "all")]
        names = ("published", "river", "river fed")
        print_row(kind, *(geometric_mean([r[name] for r in rows if name in r]) for name in names))


if __name__ == "__main__":
    main()
