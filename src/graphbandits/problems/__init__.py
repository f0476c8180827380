"""Decisions in the user's own terms. A problem turns a raw outcome into feedback."""

from graphbandits.problems.approve import Approve
from graphbandits.problems.base import Problem
from graphbandits.problems.bid import Bid
from graphbandits.problems.custom import Custom
from graphbandits.problems.dose import Dose
from graphbandits.problems.networks import Influence, Recommend
from graphbandits.problems.price import Price
from graphbandits.problems.reserve import Reserve
from graphbandits.problems.route import Route
from graphbandits.problems.sets import Combinatorial, Subset
from graphbandits.problems.stock import Stock
from graphbandits.problems.timeout import Timeout

__all__ = [
    "Approve",
    "Bid",
    "Combinatorial",
    "Custom",
    "Dose",
    "Influence",
    "Price",
    "Problem",
    "Recommend",
    "Reserve",
    "Route",
    "Stock",
    "Subset",
    "Timeout",
]
