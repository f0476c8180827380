"""Generated problems, each crossed with something that goes wrong in real use."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graphbandits.problems import Approve, Bid, Price, Reserve, Stock, Timeout

TUNING, HELD_OUT = range(100), range(1000, 1100)
DAYS, HISTORY = 400, 56


@dataclass(frozen=True)
class Case:
    problem: object
    draw: Callable[[np.random.Generator], np.ndarray]
    """The hidden values of one run."""
    history: int = 0
    """So many of them are shown whole before the first decision."""
    delay: int = 0
    batch: int = 1
    typos: float = 0.0
    """The share of outcomes that are reported wrongly."""
    name: str = ""


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def stock(rng, mean=None, factors=1.0, weekdays=None) -> Case:
    mean = mean or log_uniform(rng, 5, 500)
    weekdays = (
        np.exp(rng.normal(0, rng.choice([0, 0.15, 0.3]), 7)) if weekdays is None else weekdays
    )
    means = mean * np.resize(weekdays, DAYS) * factors
    shape = log_uniform(rng, 8, 200)
    top = int(means.max() * log_uniform(rng, 2.5, 10)) + 5
    problem = Stock(range(0, top, 1 + top // 1000), 5, rng.choice([0.5, 1, 2, 3, 4]))
    return Case(
        problem, lambda run: run.poisson(means * run.gamma(shape, 1 / shape, DAYS)), HISTORY
    )


def stretch(rng, factor, length, rounds=DAYS):
    start, factors = int(rng.uniform(0.25, 0.6) * rounds), np.ones(rounds)
    factors[start : start + length] = factor
    return factors


def jump(rng, rounds=DAYS):
    return stretch(rng, log_uniform(rng, 1.5, 5) ** rng.choice([-1, 1]), rounds, rounds)


def log_normal(rng, rounds, factors=1.0, bidders=None):
    median, spread = log_uniform(rng, 5, 200), rng.uniform(0.2, 0.7)
    size = (rounds, bidders) if bidders else rounds
    factors = np.reshape(factors, (-1, 1)) if bidders else factors
    return median, lambda run: factors * median * np.exp(run.normal(0, spread, size))


def price(rng, rounds=4000, buyers=1.0, factors=1.0) -> Case:
    median, draw = log_normal(rng, rounds, factors)
    top = median * rng.uniform(1.6, 4)
    prices = np.linspace(0, top, rng.choice([11, 21, 51]))[1:]
    problem = Price(prices, rng.choice([0, 0.3]) * median)
    return Case(problem, lambda run: draw(run) * (run.random(rounds) < buyers))


def bid(rng, rounds=3000, factors=1.0, hopeless=0.0) -> Case:
    median, draw = log_normal(rng, rounds, factors)
    value = median * rng.uniform(1.3, 3)
    problem = Bid(np.linspace(0, value, rng.choice([21, 101])), value)
    return Case(problem, lambda run: draw(run) * np.where(run.random(rounds) < hopeless, 100, 1))


def timeout(rng, rounds=3000, factors=1.0) -> Case:
    median, draw = log_normal(rng, rounds, factors)
    problem = Timeout(np.geomspace(median / 10, 100 * median, 40), median * log_uniform(rng, 2, 30))
    hanging = rng.choice([0, 0.02, 0.2])
    return Case(problem, lambda run: draw(run) * np.where(run.random(rounds) < hanging, 1e4, 1))


def reserve(rng, rounds=3000, factors=1.0) -> Case:
    median, draw = log_normal(rng, rounds, factors, int(rng.integers(2, 5)))
    problem = Reserve(np.linspace(0, 4 * median, 51))
    return Case(problem, lambda run: np.sort(draw(run))[:, :-3:-1])


def approve(rng, rounds=3000, factors=1.0) -> Case:
    odds = log_uniform(rng, 0.5, 30) * factors
    problem = Approve(1, log_uniform(rng, 1, 50))
    return Case(problem, lambda run: run.random(rounds) < odds / (1 + odds))


QUEUES = (price, bid, timeout, reserve, approve)


def any_queue(seed, rng, rounds=3000, factors=1.0) -> Case:
    return QUEUES[seed % len(QUEUES)](rng, rounds, factors=factors)


def peaks(seed, rng):
    weekdays = np.ones(7)
    weekdays[rng.integers(7)] = rng.uniform(3, 6)
    weekdays[rng.integers(7)] *= rng.integers(2)
    return replace(stock(rng, weekdays=weekdays), history=int(rng.choice([14, 56])))


def unwinnable(seed, rng):
    if seed % 2:
        return bid(rng, hopeless=rng.uniform(0.5, 0.97))
    return bid(rng, factors=stretch(rng, 100, int(rng.integers(100, 1000)), 3000))


KINDS = {
    "closures": lambda _, rng: stock(rng, factors=stretch(rng, 0, int(rng.integers(3, 45)))),
    "late sales": lambda _, rng: replace(
        stock(rng, factors=jump(rng)), delay=int(rng.integers(2, 31))
    ),
    "jumps in demand": lambda _, rng: stock(rng, factors=jump(rng)),
    "peaks": peaks,
    "slow movers": lambda _, rng: stock(rng, mean=log_uniform(rng, 0.2, 3)),
    "typos in sales": lambda _, rng: replace(stock(rng), typos=0.02),
    "new products": lambda _, rng: replace(stock(rng), history=0),
    "delays": lambda seed, rng: replace(any_queue(seed, rng), delay=int(log_uniform(rng, 10, 300))),
    "large batches": lambda seed, rng: replace(any_queue(seed, rng, 8000), batch=1000),
    "jumps": lambda seed, rng: any_queue(seed, rng, factors=jump(rng, 3000)),
    "few buyers": lambda _, rng: price(rng, 15_000, log_uniform(rng, 0.02, 0.5)),
    "typos": lambda seed, rng: replace(QUEUES[1 + seed % 3](rng), typos=0.01),
    "auctions that cannot be won": unwinnable,
}


def case_of(kind: str, seed: int) -> Case:
    case = KINDS[kind](seed, np.random.default_rng([zlib.crc32(kind.encode()), seed]))
    return replace(case, name=f"{kind} {seed}, {case.problem!r}")
