"""What each rule of `Auto` is worth: the regret without it, on the tuning cases of both leagues.

PYTHONPATH=. python benchmarks/league/ablation.py [FOLDER]
"""

import sys
from math import inf
from pathlib import Path

import numpy as np
from cases import cases

import graphbandits as gb
from benchmarks.mishaps.cases import PLAIN, case_of
from benchmarks.mishaps.playing import regrets
from graphbandits.learners.auto.graph import GraphAuto, GraphAutoParams

WITHOUT = {
    "The guard": {"head_start": 50.0, "allowance": 1e5},
    "Clipping": {"gap": inf},
    "Drift and the shared level": {"evidence": inf},
    "The weight on absent arms": {"after_absence": 0.0},
    "Jumps and outages": {"alarm": inf},
    "The least variance": {"least_variance": 0.0},
    "Fatigue": {"fatigue_evidence": inf},
    "The random part of scores": {"jitter": 0.0},
    "The prior's reach": {"reach": inf},
    "Revisits": {"wait": 1e18},
    "Seeing ever more arms": {"first_arms": -inf},
    "Second chances": {"second_chances": 0.0, "after_windfall": 0.0},
    "Checks of a best arm with no self-loop": {"checks": 0.0},
    "The limit on blind looks": {"blind_looks": inf},
}


def changed(params, values):
    """A copy of a record of constants, and of the records within it."""
    fields = {
        name: changed(value, values) if isinstance(value, tuple) else values.get(name, value)
        for name, value in params._asdict().items()
    }
    return type(params)(**fields)


def log_regrets(learner, league, mishaps):
    """By kind of case: the mean of ln(regret + 1)."""
    means = {}
    for case, env in league:
        runs = int(np.clip(3e7 / (case.horizon * (case.arms + 100)), 4, 40))
        options = {"against": case.against, "checkpoints": 1, "progress": False}
        found = gb.compare(learner, env, case.horizon, runs, **options).regret.mean()
        means.setdefault(case.kind, []).append(found / np.ptp(env.loss_range))
    for case in mishaps:
        runs = 4 if case.batch else 12
        means.setdefault(case.kind, []).append(regrets(case, learner, runs).mean())
    return {kind: np.log1p(np.clip(each, 0, None)).mean() for kind, each in means.items()}


def main():
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    league = [(case, case.env(folder)) for case in cases("tuning")]
    mishaps = [case_of(kind, seed) for kind in PLAIN for seed in range(15)]
    whole = log_regrets(GraphAuto(), league, mishaps)
    print("| Without | League | Mishaps | The kind that misses it most |\n" + "| --- " * 4 + "|")
    for rule, values in WITHOUT.items():
        found = log_regrets(GraphAuto(changed(GraphAutoParams(), values)), league, mishaps)
        logs = {kind: found[kind] - whole[kind] for kind in whole}
        cells = [
            np.exp(np.mean([logs[kind] for kind in logs if (kind in PLAIN) == is_mishap]))
            for is_mishap in (False, True)
        ]
        kind = max(logs, key=logs.get)
        most = f"{kind}, {np.exp(logs[kind]):.2f}"
        print(f"| {rule} | {cells[0]:.2f} | {cells[1]:.2f} | {most} |", flush=True)


if __name__ == "__main__":
    main()
