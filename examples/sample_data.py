"""The examples' data: generated, or from the CSV file named on the command line."""

import sys

import numpy as np
import pandas as pd

ROWS = 1500


def _shuffled_file():
    return pd.read_csv(sys.argv[1]).sample(frac=1, random_state=0, ignore_index=True)


def emails():
    """Features, and whether each email is spam. In a file, that is the last column."""
    if len(sys.argv) > 1:
        table = _shuffled_file()
        return table.iloc[:, :-1], table.iloc[:, -1].to_numpy() == 1
    rng = np.random.default_rng(0)
    is_spam = rng.random(ROWS) < 0.4
    usual = {"free": (0.3, 2), "meeting": (1.5, 0.3), "links": (1, 3), "capitals": (20, 24)}
    counts = {name: rng.poisson(np.where(is_spam, b, a)) for name, (a, b) in usual.items()}
    return pd.DataFrame(counts), is_spam


def patients():
    """Features, and each patient's right dose in mg a week. In a file, that is the last column."""
    if len(sys.argv) > 1:
        table = _shuffled_file()
        return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    rng = np.random.default_rng(0)
    age, weight, gene = rng.uniform(20, 90, ROWS), rng.normal(78, 15, ROWS), rng.choice(3, ROWS)
    dose = np.exp(3.6 - 0.01 * age + 0.008 * weight - 0.4 * gene + rng.normal(0, 0.2, ROWS))
    weight[rng.random(ROWS) < 0.1] = np.nan
    table = {"age": age, "weight": weight, "gene": np.array(["G/G", "A/G", "A/A"])[gene]}
    return pd.DataFrame(table), dose


def impressions():
    """Each impression's value and highest rival bid: a file's columns `value` and `rival`."""
    if len(sys.argv) > 1:
        table = pd.read_csv(sys.argv[1])
        return table["value"].to_numpy(float), table["rival"].to_numpy(float)
    rng = np.random.default_rng(0)
    values = rng.lognormal(4, 0.6, 4 * ROWS)
    return values, values * rng.lognormal(-0.6, 0.4, len(values))
