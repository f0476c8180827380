"""A replay of ratings, influence or roads that has been played."""

from dataclasses import asdict, dataclass
from typing import Any

from graphbandits.graphs.base import Arm
from graphbandits.replay.result import ReplayResult
from graphbandits.report.page import Page
from graphbandits.report.regret import regret_lines
from graphbandits.report.sections import Code, LineChart, table_text
from graphbandits.report.standings import Standings, comparison_table, verdict
from graphbandits.simulate.plays import USUAL_SECONDS
from graphbandits.simulate.results import Results
from graphbandits.simulate.results_page import results_sections, size_text
from graphbandits.theory.words import paragraph


@dataclass
class RatingFacts:
    """What was replayed of a table of ratings."""

    items: int
    modelled: bool
    repeat: bool
    sd: float


@dataclass
class BestNode:
    """The node that reaches the most others."""

    node: Arm
    per_round: float


@dataclass
class InfluenceFacts:
    """What was replayed of an influence network."""

    nodes: int
    p: float | None
    best: BestNode


@dataclass
class BestRoute:
    """The route with the least mean time."""

    route: list[Arm]
    per_round: float


@dataclass
class RoadFacts:
    """What was replayed of a road network."""

    recorded: bool
    roads: int
    best: BestRoute


@dataclass
class NetworkReplay(ReplayResult):
    """A comparison of learners on a user's network."""

    results: Results
    standings: Standings
    facts: RatingFacts | InfluenceFacts | RoadFacts
    remarks: list[str]
    payoff_origin: str
    """Such as "simulated". It is empty where the payoffs were recorded."""

    def as_data(self) -> dict[str, Any]:
        return {**asdict(self.facts), **self.standings.as_data(), "remarks": self.remarks}

    def text(self) -> str:
        found = self.standings
        size = f"Rounds: {found.rounds:,}. Runs: {found.runs:,}."
        table = table_text(comparison_table(found, {}))
        return "\n\n".join([paragraph(*self.remarks, size), table, paragraph(verdict(found))])

    def chart(self) -> LineChart:
        return LineChart("", regret_lines(self.results.curves(), {}), "Round", self._regret_name())

    def page(self, file_name: str, command: str) -> Page:
        found = self.standings
        sections = results_sections(self.results, found, self._regret_name(), USUAL_SECONDS)
        sections.append(Code("How to rerun it", command))
        setting = " ".join([f"{size_text(self.results)}.", *self.remarks])
        return Page(f"A replay of {file_name}", verdict(found), sections, setting)

    def _regret_name(self) -> str:
        payoff = f"{self.payoff_origin} {self.standings.payoff}".strip()
        return f"Total {payoff} lost (lower is better)"
