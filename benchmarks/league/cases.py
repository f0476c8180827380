"""The league: for each kind of loss, twelve cases to tune on and four that are held out."""

import zlib
from typing import NamedTuple

import losses as make
import numpy as np
from networks import graph_named

# fmt: off
TUNING = {
    "independent": [
        (make.spread, "random", 50, 5000), (make.spread, "email", 1005, 20_000),
        (make.needle, "cliques", 25, 10_000), (make.needle, "grid", 36, 10_000),
        (make.rare_wins, "attachment", 200, 100_000), (make.rare_wins, "hidden", 30, 30_000),
        (make.noisy_normal, "bandit", 5, 300), (make.spread, "weak", 20, 3000),
        (make.rare_losses, "bandit", 8, 30_000), (make.rare_wins, "bandit", 12, 50_000),
        (make.spread, "facebook", 4039, 10_000), (make.rare_losses, "grid", 49, 20_000),
    ],
    "correlated": [
        (make.shared_shock, "random", 40, 5000), (make.shared_shock, "attachment", 300, 20_000),
        (make.shared_coin, "ordered", 30, 3000), (make.shared_coin, "cliques", 49, 5000),
        (make.smooth, "facebook", 4039, 20_000), (make.smooth, "ordered", 100, 1000),
        (make.shared_coin, "weak", 12, 10_000), (make.shared_shock, "changing", 20, 2000),
        (make.shared_coin, "random", 60, 8000), (make.shared_shock, "hidden", 25, 4000),
        (make.smooth, "email", 1005, 10_000), (make.shared_shock, "loopless", 12, 2000),
    ],
    "low noise": [
        (make.quiet, "dense", 5000, 10_000), (make.quiet, "random", 2000, 5000),
        (make.quiet_and_close, "hidden", 40, 3000), (make.quiet_and_close, "grid", 100, 30_000),
        (make.quiet, "signal", 25, 5000), (make.quiet, "precision", 36, 1000),
        (make.quiet_and_close, "loopless", 10, 1000), (make.quiet, "bandit", 10, 300),
        (make.quiet, "attachment", 5000, 4000), (make.quiet_and_close, "bandit", 6, 100_000),
        (make.quiet_and_close, "signal", 16, 2000), (make.quiet, "weak", 15, 300),
    ],
    "heavy tails": [
        (make.wild_both_ways, "grid", 64, 10_000), (make.wild_both_ways, "random", 100, 5000),
        (make.wild_upward, "changing", 30, 5000), (make.wild_upward, "cliques", 36, 100_000),
        (make.wild_upward, "email", 1005, 30_000), (make.wild_both_ways, "signal", 16, 3000),
        (make.wild_both_ways, "precision", 16, 2000), (make.wild_upward, "revealing", 6, 10_000),
        (make.wild_upward, "bandit", 10, 10_000), (make.wild_both_ways, "ordered", 40, 3000),
        (make.wild_upward, "random", 80, 40_000), (make.wild_both_ways, "probability", 25, 5000),
    ],
    "drifting": [
        (make.walking_coins, "random", 25, 10_000), (make.walking_coins, "dense", 100, 20_000),
        (make.waves, "cliques", 36, 5000), (make.waves, "hidden", 20, 3000),
        (make.walks, "signal", 25, 5000), (make.walks, "grid", 49, 5000),
        (make.walking_coins, "bandit", 5, 30_000), (make.waves, "loopless", 8, 1000),
        (make.walking_coins, "cliques", 49, 15_000), (make.waves, "bandit", 7, 4000),
        (make.walks, "changing", 30, 3000), (make.waves, "precision", 16, 2000),
    ],
    "switching": [
        (make.all_switch, "attachment", 100, 20_000), (make.all_switch, "changing", 40, 8000),
        (make.best_moves, "probability", 25, 6000), (make.best_moves, "ordered", 20, 3000),
        (make.newcomer, "grid", 16, 20_000), (make.newcomer, "random", 30, 50_000),
        (make.all_switch, "full", 10, 1000), (make.all_switch, "changing weak", 10, 20_000),
        (make.all_switch, "bandit", 6, 12_000), (make.best_moves, "hidden", 24, 9000),
        (make.newcomer, "cliques", 25, 30_000), (make.best_moves, "changing weak", 8, 15_000),
    ],
    "adversarial": [
        (make.trap, "cliques", 25, 10_000), (make.trap, "hidden", 12, 20_000),
        (make.barely_best, "revealing", 5, 10_000), (make.barely_best, "random", 30, 10_000),
        (make.leader_bait, "ordered", 8, 5000), (make.leader_bait, "grid", 9, 10_000),
        (make.punish_last, "random", 20, 10_000), (make.punish_habit, "cliques", 16, 10_000),
        (make.trap, "random", 20, 15_000), (make.barely_best, "weak", 10, 20_000),
        (make.leader_bait, "random", 14, 8000), (make.punish_habit, "bandit", 7, 20_000),
    ],
}
HELD_OUT = {
    "independent": [
        (make.spread, "bandit", 15, 6000), (make.rare_wins, "cliques", 36, 40_000),
        (make.needle, "random", 45, 12_000), (make.rare_losses, "attachment", 120, 25_000),
    ],
    "correlated": [
        (make.shared_shock, "cliques", 36, 6000), (make.shared_coin, "grid", 25, 7000),
        (make.smooth, "attachment", 800, 15_000), (make.shared_coin, "hidden", 18, 5000),
    ],
    "low noise": [
        (make.quiet, "email", 1005, 6000), (make.quiet_and_close, "bandit", 12, 20_000),
        (make.quiet_and_close, "precision", 25, 3000), (make.quiet, "revealing", 8, 2000),
    ],
    "heavy tails": [
        (make.wild_upward, "grid", 49, 12_000), (make.wild_both_ways, "bandit", 8, 8000),
        (make.wild_upward, "hidden", 30, 20_000), (make.wild_both_ways, "loopless", 14, 4000),
    ],
    "drifting": [
        (make.walking_coins, "grid", 36, 12_000), (make.waves, "random", 30, 6000),
        (make.walks, "bandit", 8, 5000), (make.walking_coins, "probability", 16, 8000),
    ],
    "switching": [
        (make.all_switch, "cliques", 25, 10_000), (make.best_moves, "bandit", 8, 12_000),
        (make.newcomer, "attachment", 40, 25_000), (make.all_switch, "weak", 12, 16_000),
    ],
    "adversarial": [
        (make.trap, "bandit", 6, 20_000), (make.barely_best, "cliques", 25, 15_000),
        (make.leader_bait, "bandit", 5, 6000), (make.punish_last, "grid", 16, 12_000),
    ],
}
# fmt: on


class Case(NamedTuple):
    kind: str
    losses: object
    graph: str
    arms: int
    horizon: int

    @property
    def name(self):
        losses = self.losses.__name__.replace("_", " ")
        return f"{losses}, {self.graph}, {self.arms:,} arms, {self.horizon:,} rounds"

    @property
    def against(self):
        if self.kind in ("drifting", "switching"):
            return "best_each_round"
        return None  # The best mean where means are fixed, and else the best arm in hindsight.

    def env(self, folder):
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        return self.losses(graph_named(self.graph, self.arms, rng, folder), self.horizon, rng)


def cases(part):
    rows = {"tuning": TUNING, "held-out": HELD_OUT}[part]
    return [Case(kind, *row) for kind in rows for row in rows[kind]]
