"""`Auto` beside Vowpal Wabbit's SquareCB, on approvals and doses with features.

Shortfall is the payoff lost against logistic regression that is shown every label and refitted as
the rows come. It and Vowpal Wabbit are tuned for each case, on a shuffle that is not scored.
"""

import itertools
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from vowpalwabbit import Workspace

import graphbandits as gb
from graphbandits.problems import Approve, Dose
from graphbandits.simulate.measurements import mean_interval

SHUFFLES = range(100, 105)
TUNING_SHUFFLE = 0


class Case(NamedTuple):
    name: str
    problem: gb.problems.Problem
    values: pd.Series
    features: pd.DataFrame

    def shuffled(self, seed: int) -> "Case":
        order = np.random.default_rng(seed).permutation(len(self.values))
        return self._replace(values=self.values.iloc[order], features=self.features.iloc[order])

    @property
    def labels(self) -> np.ndarray:
        return self.problem.checked_values(self.values)[:, 0].astype(int)

    @property
    def payoffs(self) -> np.ndarray:
        """By arm and label."""
        amounts, rules = self.problem.amounts, self.problem.rules
        return np.array([[rules.payoff(a, v, np.zeros(0), 0) for v in amounts] for a in amounts])

    def prepared(self, logs: bool) -> np.ndarray:
        """What a careful user would hand a linear model, scaled with the whole file in view."""
        table = pd.get_dummies(self.features, dummy_na=True, dtype=float)
        table = np.log(table + 0.1 * table.mean() + 1e-9) if logs else table
        return ((table - table.mean()) / table.std()).fillna(0).to_numpy()


def cases(folder: Path) -> list[Case]:
    spam = pd.read_csv(folder / "labels/spambase.csv.gz")
    credit = pd.read_csv(folder / "labels/german_credit.csv")
    patients = pd.read_csv(folder / "treatment/iwpc_warfarin.csv")
    dose = Dose(["low", "medium", "high"], bands=[21, np.nextafter(49, 50)])
    return [
        *(
            Case(f"{name}, loss {loss}", Approve(1, loss), good, table.iloc[:, :-1])
            for name, good, table in (
                ("Spambase", 1 - spam["Spam"], spam),
                ("German credit", credit["RESPONSE"], credit),
            )
            for loss in (1, 5)
        ),
        Case("Warfarin", dose, patients["dose_mg_week"], patients.iloc[:, :-1]),
    ]


def shown_every_label(case: Case, logs: bool, strength: float) -> float:
    rows, labels, payoffs = case.prepared(logs), case.labels, case.payoffs
    total, seen = 0.0, 0
    while seen < len(rows):
        coming = slice(seen, seen + 1 + seen // 10)
        counts = np.bincount(labels[:seen], minlength=len(payoffs))
        chances = np.tile((counts + 1) / (counts + 1).sum(), (len(labels[coming]), 1))
        if counts.all():
            model = LogisticRegression(C=strength, max_iter=300).fit(rows[:seen], labels[:seen])
            chances = model.predict_proba(rows[coming])
        total += payoffs[(chances @ payoffs.T).argmax(axis=1), labels[coming]].sum()
        seen = coming.stop
    return total


def square_cb(case: Case, logs: bool, gamma: float, rate: float) -> float:
    """It is told the loss of every arm that the outcome settles, whatever that outcome."""
    labels, payoffs, rng = case.labels, case.payoffs, np.random.default_rng(0)
    options = f"--cb_explore_adf --squarecb -q sa --gamma_scale {gamma} -l {rate} --quiet"
    model, total, arms = Workspace(options), 0.0, range(len(payoffs))
    for row, label in zip(case.prepared(logs), labels):
        shared = "shared |s " + " ".join(f"f{place}:{x:.4g}" for place, x in enumerate(row))
        # Declining has no features of its own, so that it stays at its known payoff of 0.
        lines = ["|n none" if len(arms) == 2 and not arm else f"|a arm{arm}" for arm in arms]
        chances = np.array(model.predict([shared, *lines]))
        played = rng.choice(len(arms), p=chances / chances.sum())
        total += payoffs[played, label]
        for arm in case.problem.graph.edges.reveals(played):
            told = f"0:{-payoffs[arm, label] / np.ptp(payoffs)}:1 {lines[arm]}"
            model.learn([shared, *lines[:arm], told, *lines[arm + 1 :]])
    model.finish()
    return total


def auto(case: Case) -> float:
    env = gb.envs.Replay(case.problem, case.values, case.features)
    return -gb.compare(gb.Auto(), env, runs=4).loss[0, :, -1].mean()


def tuned(play, case: Case, *grids):
    trial = case.shuffled(TUNING_SHUFFLE)
    best = max(itertools.product(*grids), key=lambda options: play(trial, *options))
    return lambda case: play(case, *best)


def main(folder: Path) -> None:
    print("| Case | Every label | `Auto` | VW |\n| --- | --- | --- | --- |")
    totals = 0
    for case in cases(folder):
        players = (
            tuned(shown_every_label, case, (False, True), (0.01, 0.03, 0.1, 0.3, 1)),
            auto,
            tuned(square_cb, case, (False, True), (1, 10, 100), (0.02, 0.1, 0.5)),
        )
        earned = np.array([[play(case.shuffled(seed)) for seed in SHUFFLES] for play in players])
        print_row(case.name, earned)
        totals += earned
    print_row("Sum", totals)
    shortfalls = totals[0] - totals[1:]
    print_row("Shortfall", np.vstack([0 * totals[0], shortfalls]))
    print(f"\nThe ratio of the shortfalls is {np.divide(*shortfalls.mean(axis=1)):.2f}.")


def print_row(name: str, earned: np.ndarray) -> None:
    cells = (f"{mean:,.0f} ± {high - mean:,.0f}" for mean, _, high in zip(*mean_interval(earned)))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
