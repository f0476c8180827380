"""Chronos's forecasts of the held-out series, kept in files since they take an hour.

python -m benchmarks.forecasts.pretrained FOLDER KEPT
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.forecasts.panels import PANELS, RATIOS, Panel

MODELS = ("chronos-bolt-small", "chronos-2")
LONGEST_CONTEXT = 1024


def path_for(kept: Path, model: str, panel: Panel) -> Path:
    return kept / f"{model} {panel.name}.npy"


def load(model: str):
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    return BaseChronosPipeline.from_pretrained(f"amazon/{model}")


def quantiles(pipeline, past: np.ndarray) -> np.ndarray:
    """Of each row's next value, by series and ratio."""
    import torch

    contexts = list(torch.tensor(past[:, -LONGEST_CONTEXT:], dtype=torch.float32))
    found, _ = pipeline.predict_quantiles(contexts, 1, quantile_levels=list(RATIOS))
    return np.nan_to_num([each.numpy().reshape(-1) for each in found])


def main(folder: Path, kept: Path) -> None:
    kept.mkdir(exist_ok=True)
    for model in MODELS:
        pipeline = load(model)
        for panel in (read(folder) for read in PANELS):
            if path_for(kept, model, panel).exists():
                continue
            orders = np.full((len(panel.values), panel.scored, len(RATIOS)), np.nan)
            for place in range(panel.scored):
                past = panel.values[panel.is_held_out, : place - panel.scored]
                orders[panel.is_held_out, place] = quantiles(pipeline, past)
            np.save(path_for(kept, model, panel), orders)
            print(model, panel.name, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
