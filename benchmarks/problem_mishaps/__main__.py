"""`Auto` on problems against the plain rule that fits, on each kind of mishap.

python -m benchmarks.problem_mishaps [--part tuning] [--cases 5] [--runs 200] [--kinds jumps]
"""

import argparse

import numpy as np

from .cases import HELD_OUT, KINDS, TUNING, case_of
from .playing import auto_totals, knowing, plain_totals


def leads(case, runs):
    """Of `Auto`'s mean and of its worst run, as shares of what knowing each value would earn."""
    ours, theirs, whole = auto_totals(case, runs), plain_totals(case, runs), knowing(case)
    error = 1.96 * np.std(ours - theirs, ddof=1) / np.sqrt(runs)
    return np.array([ours.mean() - theirs.mean(), error, ours.min() - theirs.min()]) / whole


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--cases", type=int, default=5, help="of each kind")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    seeds = (TUNING if options.part == "tuning" else HELD_OUT)[: options.cases]
    print("| Mishap | Mean | Worst run | Mean, in the worst case | Worst run, in the worst case |")
    print("| --- " * 5 + "|")
    for kind in options.kinds:
        found = [leads(case_of(kind, seed), options.runs) for seed in seeds]
        means, errors, worsts = 100 * np.transpose(found)
        mean = f"{means.mean():+.1f} ± {np.linalg.norm(errors) / len(seeds):.1f}"
        others = (f"{each:+.1f}" for each in (worsts.mean(), means.min(), worsts.min()))
        print(f"| {kind} | {mean} | {' | '.join(others)} |", flush=True)


if __name__ == "__main__":
    main()
