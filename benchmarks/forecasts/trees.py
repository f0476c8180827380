"""One untuned LightGBM quantile model for a whole panel, as a planner would set it up."""

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.forecasts.panels import Panel

FITS = 2
_LONGEST_LAG = 365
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
    columns += [dates.day_of_week, dates.isocalendar().week.to_numpy(float), dates.day_of_year]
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
        found.append(predict(model, rows[:, dates], scale[:, dates]))
    return np.hstack(found)


def predict(model, rows: np.ndarray, scale: np.ndarray) -> np.ndarray:
    relative = model.predict(rows.reshape(-1, rows.shape[-1]), num_threads=1)
    return np.maximum(relative.reshape(scale.shape) * scale, 0).round()


def orders_from_sales(panel: Panel, ratio: float, imputes: bool) -> np.ndarray:
    """In the scored dates it sees only its own sales, and drops or imputes those that sold out.

    Imputed demand is the order times the factor by which demand passed such orders before.
    """
    values, length, found = panel.values.copy(), len(panel.dates), []
    for dates in np.array_split(np.arange(length - panel.scored, length), FITS):
        rows, scale = (each[:, : dates[0]] for each in inputs(panel, values, False))
        model = fit(rows, scale, values[:, : dates[0]], ratio, 0)
        if not found:
            recent = np.s_[:, -panel.scored :]
            earlier, shown = (
                predict(model, rows[recent], scale[recent]),
                values[:, : dates[0]][recent],
            )
            is_short = (shown >= earlier) & (earlier > 0)
            factor = shown[is_short].sum() / earlier[is_short].sum()
        for date in dates:
            window = slice(max(date - _LONGEST_LAG, 0), date + 1)
            features = {name: each[:, window] for name, each in panel.features.items()}
            part = panel._replace(dates=panel.dates[window], features=features)
            order = predict(
                model, *(each[:, -1] for each in inputs(part, values[:, window], False))
            )
            sold_out = values[:, date] >= order
            guess = np.where(imputes & (order > 0), factor * order, np.nan)
            values[sold_out, date] = guess[sold_out]
            found.append(order)
    return np.column_stack(found)
