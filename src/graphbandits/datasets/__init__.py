"""The demo's data. Its origin and licence are in `yaz/`."""

from pathlib import Path

DEMAND = Path(__file__).with_name("yaz") / "demand.csv"
CREDIT = "A. Philippi and the ddop developers, BSD 3-Clause licence"
