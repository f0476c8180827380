"""What each time limit would have done, for users who do not know their penalty."""

from typing import Any

import numpy as np

from graphbandits.simulate.replay.stage import Stage


def limit_table(stages: list[Stage]) -> list[dict[str, Any]]:
    """Over all rows. Each figure is a pair: the least and the most that the log allows."""
    limits = np.unique(np.concatenate([stage.env.problem.amounts for stage in stages]))
    shares, waits = [], []
    for end in ("lowest", "highest"):
        times = np.sort(np.concatenate([getattr(s.env.history, end)[:, 0] for s in stages]))
        within = np.searchsorted(times, limits, "right")
        spent = np.append(0, np.cumsum(times))[within]
        shares.append(1 - within / len(times))
        waits.append(spent / len(times) + shares[-1] * limits)
    # Above the longest run, all limits are alike.
    useful = np.count_nonzero(shares[0] > 0) + 1
    return [
        {"limit": limit, "cut_off": cut_off, "mean_wait": wait}
        for limit, cut_off, wait in zip(
            limits[:useful].tolist(), np.transpose(shares).tolist(), np.transpose(waits).tolist()
        )
    ]
