"""`Auto` against the plain rule that fits, on each kind of mishap.

python -m benchmarks.mishaps [--part tuning] [--cases 15] [--runs 200] [--keep plain.json]
"""

import argparse
import json
from pathlib import Path

import numpy as np

import graphbandits as gb

from .cases import HELD_OUT, KINDS, TUNING, case_of
from .playing import plain_regrets, regrets

RESAMPLES = 400


def log_ratios(ours, theirs):
    """Of mean regret + 1, and of the worst run's."""
    return [np.log1p(pick(ours)) - np.log1p(pick(theirs)) for pick in (np.mean, np.max)]


def geometric_mean(logs):
    """With a 95% interval from resampling the cases."""
    resampled = np.random.default_rng(0).choice(logs, (RESAMPLES, len(logs))).mean(axis=1)
    low, high = np.exp(np.percentile(resampled, [2.5, 97.5]))
    return f"{np.exp(np.mean(logs)):.2f} ({low:.2f} to {high:.2f})"


def print_row(kind, logs):
    means, worsts = np.transpose(logs)
    highest = (f"{np.exp(each.max()):.2f}" for each in (means, worsts))
    cells = [kind, geometric_mean(means), geometric_mean(worsts), *highest]
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--cases", type=int, default=15, help="of each kind")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a file that keeps the plain rules' regrets")
    parser.add_argument("--each", action="store_true", help="print every case")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    seeds = (TUNING if options.part == "tuning" else HELD_OUT)[: options.cases]
    print("| Mishap | Mean | Worst run | Mean, in the worst case | Worst run, in the worst case |")
    print("| --- " * 5 + "|")
    logs = []
    for kind in KINDS:
        for seed in seeds:
            case = case_of(kind, seed)
            key = f"{case.name}, {options.runs} runs"
            if key not in kept:
                kept[key] = plain_regrets(case, options.runs).tolist()
            logs.append(log_ratios(regrets(case, gb.Auto(), options.runs), kept[key]))
            if options.each:
                print(key, f"{np.mean(kept[key]):.1f}", np.exp(logs[-1]).round(2), flush=True)
        print_row(kind, logs[-len(seeds) :])
        if options.keep:
            options.keep.write_text(json.dumps(kept))
    print_row("all", logs)


if __name__ == "__main__":
    main()
