"""`Auto` on stock beside LightGBM and Chronos, on the held-out series of public panels.

python -m benchmarks.forecasts FOLDER KEPT [--sales-only]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import graphbandits as gb
from benchmarks.forecasts import pretrained, trees
from benchmarks.forecasts.panels import PANELS, RATIOS, Panel, cost
from graphbandits.replay.panel import pooled_actions

MAIN_PANELS = 4


def levels_for(panel: Panel) -> np.ndarray:
    """Whole numbers, and from 400 on steps of a quarter of a percent."""
    top = 3 * np.nanmax(panel.values) + 400
    return np.union1d(np.arange(400), np.exp(np.arange(np.log(400), np.log(top), 0.0025)).round())


def auto_orders(panel: Panel, ratio: float, sales_only: bool = False):
    """As `replay --by` plays them. The first two descriptions name a series; more are features."""
    problem = gb.problems.Stock(levels_for(panel), 1, 1 - ratio)
    columns, envs, places = list(panel.descriptions.items()), {}, {}
    for place, values in enumerate(panel.values):
        known = ~np.isnan(values)
        if known.any():
            contexts = {"date": panel.dates[known].to_numpy()}
            contexts |= {name: each[place, known] for name, each in panel.features.items()}
            contexts |= {n: pd.Categorical([each[place]] * known.sum()) for n, each in columns[2:]}
            name = tuple(each[place] for _, each in columns[:2]) or (str(place),)
            envs[name] = env = gb.envs.Replay(problem, values[known], contexts, show_all=True)
            if sales_only:
                env.history = env.history._replace(shown=int(known[: -panel.scored].sum()))
            places[name] = place, known
    orders = np.zeros(panel.values.shape)
    for name, actions in pooled_actions(envs, gb.Auto()).items():
        orders[places[name]] = actions
    return orders[:, -panel.scored :]


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def kept_orders(path: Path, function, *arguments) -> np.ndarray:
    if not path.exists():
        np.save(path, function(*arguments))
    return np.load(path)


def peer_costs(panel: Panel, ratio: float, kept: Path) -> dict[str, float]:
    """LightGBM's is the better of that with the series' descriptions and that without."""
    forests = [
        kept_orders(
            kept / f"trees {panel.name} {ratio} {each}.npy", trees.orders, panel, ratio, each
        )
        for each in {False, bool(panel.descriptions)}
    ]
    costs = {"LightGBM": min(cost(panel, each, ratio, panel.is_held_out) for each in forests)}
    for model in pretrained.MODELS:
        orders = np.load(pretrained.path_for(kept, model, panel))[..., RATIOS.index(ratio)]
        costs[model] = cost(panel, np.maximum(orders, 0).round(), ratio, panel.is_held_out)
    return costs


def coverage(panel: Panel) -> str:
    """With a value on an end of its band counted as half inside, and as inside."""
    values = panel.values[panel.is_held_out, -panel.scored :]
    low, high = (auto_orders(panel, ratio)[panel.is_held_out] for ratio in (0.1, 0.9))
    values, low, high = (each[~np.isnan(values)] for each in (values, low, high))
    inside = np.mean((low <= values) & (values <= high))
    on_ends = np.mean((values == low) & (low > 0)) + np.mean(values == high)
    return f"{inside - on_ends / 2:.1%} ({inside:.1%})"


def all_shown(panels: list[Panel], kept: Path) -> None:
    names = ["Panel", "Ratio", "`Auto`", "LightGBM", "Chronos-Bolt", "Chronos-2", "Over the best"]
    print("| " + " | ".join([*names, "80% band", "CPU time"]) + " |\n" + "| --- " * 9 + "|")
    auto_orders(panels[-1], 0.5)  # So that compiling is not timed.
    logs = []
    for panel in panels:
        for ratio in RATIOS:
            orders, seconds = timed(auto_orders, panel, ratio)
            ours, peers = (
                cost(panel, orders, ratio, panel.is_held_out),
                peer_costs(panel, ratio, kept),
            )
            logs.append(np.log(ours / min(peers.values())))
            cells = [panel.name, str(ratio), *(f"{each:,.0f}" for each in (ours, *peers.values()))]
            more = ["", ""]
            if ratio == RATIOS[0]:
                more = [coverage(panel), f"{seconds / timed(trees.orders, panel, ratio)[1]:.2f}"]
            print("| " + " | ".join([*cells, f"{np.exp(logs[-1]):.3f}", *more]) + " |", flush=True)
    main, others = np.exp([np.mean(each) for each in np.split(logs, [MAIN_PANELS * len(RATIOS)])])
    print(f"\nGeometric means: {main:.3f} on the first four, {others:.3f} on the others.")


def sales_only(panels: list[Panel], kept: Path) -> None:
    print("| Panel | Ratio | `Auto` | Dropping | Imputing | Excess over the peer's |")
    print("| --- " * 6 + "|")
    for panel in panels:
        for ratio in RATIOS:
            best = min(peer_costs(panel, ratio, kept).values())
            found = [auto_orders(panel, ratio, sales_only=True)]
            for imputes in (False, True):
                path = kept / f"sales {panel.name} {ratio} {imputes}.npy"
                found.append(kept_orders(path, trees.orders_from_sales, panel, ratio, imputes))
            ours, *theirs = (cost(panel, each, ratio, panel.is_held_out) / best for each in found)
            cells = [f"{each:.3f}" for each in (ours, *theirs)]
            excess = f"{(ours - 1) / (min(theirs) - 1):.2f}"
            print("| " + " | ".join([panel.name, str(ratio), *cells, excess]) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kept", type=Path, help="the folder that `pretrained` wrote to")
    parser.add_argument("--sales-only", action="store_true")
    options = parser.parse_args()
    if options.sales_only:
        sales_only([read(options.folder) for read in PANELS[:MAIN_PANELS]], options.kept)
    else:
        all_shown([read(options.folder) for read in PANELS], options.kept)


if __name__ == "__main__":
    main()
