"""Public panels of demand, and their split into series for tuning and series held out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Panel(NamedTuple):
    name: str
    dates: pd.DatetimeIndex
    values: np.ndarray
    """By series and date. NaN where the demand is not known."""
    season: int
    scored: int
    """This many of the last dates."""
    descriptions: dict[str, np.ndarray]
    """For each series, such as its store."""
    features: dict[str, np.ndarray]
    """By series and date."""
    tuning_share: float

    @property
    def is_held_out(self) -> np.ndarray:
        """For each series."""
        order = np.random.default_rng(0).permutation(len(self.values))
        return order >= self.tuning_share * len(order)


def from_rows(name, rows, by, date, value, season, scored, tuning_share, features=()) -> Panel:
    wide = rows.pivot(index=by, columns=date, values=[value, *features]).astype(float)
    return Panel(
        name,
        pd.to_datetime(wide[value].columns),
        wide[value].to_numpy(),
        season,
        scored,
        {column: wide.index.get_level_values(column).astype(str).to_numpy() for column in by},
        {column: wide[column].to_numpy() for column in features},
        tuning_share,
    )


def vn2(folder: Path) -> Panel:
    sales, in_stock, master = (
        pd.read_csv(folder / f"inventory/vn2_{name}.csv", index_col=["Store", "Product"])
        for name in ("sales", "in_stock", "master")
    )
    values = sales.where(in_stock.loc[sales.index]).to_numpy(float)
    master = master.loc[sales.index].reset_index()
    columns = ["Store", "Product", "ProductGroup", "Department"]
    described = {name: master[name].astype(str).to_numpy() for name in columns}
    return Panel("VN2", pd.to_datetime(sales.columns), values, 52, 40, described, {}, 0.5)


def bakery(folder: Path) -> Panel:
    rows = pd.read_csv(folder / "demand/bakery.csv.gz")
    return from_rows("Bakery", rows, ["store", "product"], "date", "demand", 7, 120, 0.5)


def chicago(folder: Path) -> Panel:
    """The stations' columns lag the date by 14 days, and count thousands."""
    table = pd.read_csv(folder / "panels/Chicago.csv", parse_dates=["date"]).tail(5 * 365)
    values = (1000 * table.loc[:, "Austin":"California"].to_numpy().T).round()
    dates = pd.DatetimeIndex(table["date"] - pd.Timedelta(days=14))
    return Panel("Chicago", dates, values, 7, 365, {}, {}, 0.5)


def retail(folder: Path) -> Panel:
    rows = pd.read_csv(folder / "panels/aus_retail.csv").query("Month >= '1999'")
    rows = rows.assign(Turnover=(10 * rows["Turnover"]).round())
    return from_rows("Retail", rows, ["State", "Industry"], "Month", "Turnover", 12, 36, 0.5)


def juice(folder: Path) -> Panel:
    """The first 20 stores. Week 1 began on 14 September 1989."""
    rows = pd.read_csv(folder / "panels/orangeJuice.csv")
    rows = rows[rows["store"].isin(np.unique(rows["store"])[:20])]
    prices = rows.loc[:, "price1":"price11"].to_numpy()
    rows = rows.assign(
        date=pd.Timestamp("1989-09-07") + pd.to_timedelta(7 * rows["week"], "D"),
        sold=(np.exp(rows["logmove"]) / 64).round(),
        price=prices[np.arange(len(rows)), rows["brand"].astype(int) - 1],
    )
    features = ("price", "deal", "feat")
    return from_rows("Juice", rows, ["store", "brand"], "date", "sold", 52, 26, 0.5, features)


def _monthly(name: str, path: Path, start: str, series: int, tuning_share: float) -> Panel:
    values = pd.read_csv(path).to_numpy(float).T
    values = values[np.sort(np.random.default_rng(0).permutation(len(values))[:series])]
    dates = pd.date_range(start, periods=values.shape[1], freq="MS")
    return Panel(name, dates, values, 12, 12, {}, {}, tuning_share)


def hospital(folder: Path) -> Panel:
    return _monthly("Hospital", folder / "panels/hospital.csv", "2000-01", 300, 0.5)


def car_parts(folder: Path) -> Panel:
    return _monthly("Car parts", folder / "panels/carparts.csv", "1998-01", 400, 0.0)


def prescriptions(folder: Path) -> Panel:
    rows = pd.read_csv(folder / "panels/PBS.csv").query("Type == 'Co-payments'")
    by = ["Concession", "ATC2"]
    return from_rows("Prescriptions", rows, by, "Month", "Scripts", 12, 24, 0.0)


def houses(folder: Path) -> Panel:
    rows = pd.read_csv(folder / "panels/txhousing.csv")
    rows = rows.assign(date=pd.to_datetime(rows[["year", "month"]].assign(day=1)))
    return from_rows("Houses", rows, ["city"], "date", "sales", 12, 36, 0.0)


PANELS = (vn2, bakery, chicago, retail, juice, hospital, car_parts, prescriptions, houses)
RATIOS = (0.4, 0.8)


def cost(panel: Panel, orders: np.ndarray, ratio: float, series: np.ndarray) -> float:
    """The pinball loss of orders for the scored dates, summed over these series."""
    short = (panel.values[:, -panel.scored :] - orders)[series]
    assert not np.any(np.isnan(short) & ~np.isnan(panel.values[series, -panel.scored :]))
    return float(np.nansum(np.maximum(ratio * short, (ratio - 1) * short)))
