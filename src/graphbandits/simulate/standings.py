"""A comparison on a problem, as plain data."""

import math
from typing import Any

from graphbandits.simulate.results import Results


def standings(results: Results) -> dict[str, Any]:
    """Each learner's payoff a round and its regret, and the lead of the best over the next."""
    config, summary = results.config, results.summary()
    winner, runner_up = summary.sort_values("regret", kind="stable")["learner"][:2]
    return {
        "rounds": config.horizon,
        "runs": config.runs,
        "seed": config.seed,
        "payoff": config.payoff,
        "learners": [
            {
                "learner": row["learner"],
                "per_round": row[config.payoff] / config.horizon,
                **_interval(row["regret"], row["low"], row["high"]),
            }
            for row in summary.to_dict("records")
        ],
        "lead": {
            "of": winner,
            "over": runner_up,
            **_interval(*results.difference(runner_up, winner)),
        },
    }


def _interval(regret: float, *ends: float) -> dict[str, float | None]:
    low, high = (None if math.isnan(end) else end for end in ends)
    return {"regret": regret, "low": low, "high": high}
