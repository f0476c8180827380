"""One untuned LightGBM quantile model for a whole panel, as a planner would set it up."""

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.forecasts.panels import Panel

FITS = 2
_OPTIONS = {"objective": "quantile", "num_leaves": 31, "learning_rate": 0.06}


def inputs(panel: Panel, values: np.ndarray, described: bool) -> tuple[np.ndarray, np.ndarray]:
    """By series, date and input; and each row's scale. Both come from earlier `values` alone."""
    table, season = pd.DataFrame(values.T), panel.season
    past = table.shift()
    scale = past.rolling(max(2 * season, 28) if season < 52 else 52, min_periods=1).mean()
    scale = scale.ffill().fillna(1).clip(lower=1)
    lags = [1, 2, 3, 4, season - 1, season, season + 1, 2 * season - 1, 2 * season, 2 * season + 1]
    lags += [364] * (season == 7)
    seasons = pd.concat([table.shift(n * season) for n in range(1, 5)]).groupby(level=0).mean()
    relative = [
        *(table.shift(lag) for lag in lags),
        *(past.rolling(window, min_periods=1).mean() for window in (4, 8, 13)),
        past.rolling(13, min_periods=2).std(),
        seasons,
    ]
    columns = [*((each / scale).to_numpy().T for each in relative), np.log(scale.to_numpy().T)]
    dates = panel.dates
    columns += [dates.weekday, dates.isocalendar().week.to_numpy(float), dates.dayofyear]
    for feature in panel.features.values():
        usual = pd.DataFrame(feature.T).shift().rolling(13, min_periods=1).mean().to_numpy().T
        columns += [feature, feature - usual]
    if described:
        columns += [pd.factorize(each)[0][:, np.newaxis] for each in panel.descriptions.values()]
    stacked = np.stack([np.broadcast_to(each, values.shape) for each in columns], axis=-1)
    return stacked, scale.to_numpy().T


def fit(rows: np.ndarray, scale: np.ndarray, values: np.ndarray, ratio: float, categories: int):
    known = ~np.isnan(values)
    last = list(range(rows.shape[-1] - categories, rows.shape[-1]))
    data = lightgbm.Dataset(
        rows[known], (values / scale)[known], weight=scale[known], categorical_feature=last
    )
    return lightgbm.train({**_OPTIONS, "alpha": ratio, "verbose": -1, "num_threads": 1}, data, 200)


def orders(panel: Panel, ratio: float, described: bool = False) -> np.ndarray:
    """For the scored dates, with all past demand shown."""
    rows, scale = inputs(panel, panel.values, described)
    found, length = [], len(panel.dates)
    for dates in np.array_split(np.arange(length - panel.scored, length), FITS):
        past = np.s_[:, : dates[0]]
        categories = described * len(panel.descriptions)
        model = fit(rows[past], scale[past], panel.values[past], ratio, categories)
        relative = model.predict(rows[:, dates].reshape(-1, rows.shape[-1]), num_threads=1)
        found.append(relative.reshape(len(rows), -1) * scale[:, dates])
    return np.hstack(found)
