"""Who won a comparison: as data, as a table and in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.report.labels import interval_text, number_format, shortened
from graphbandits.report.sections import TableSection
from graphbandits.report.standings_table import Estimate, TableRow, standings_table
from graphbandits.theory.words import counted


class RegretInterval(NamedTuple):
    """A mean regret, or a difference of two, and its 95% interval if there were several runs."""

    regret: float
    low: float | None
    high: float | None


class Standing(NamedTuple):
    """One learner's place in a comparison."""

    learner: str
    per_round: float
    """Its mean payoff or loss."""
    total: RegretInterval
    behind: RegretInterval
    """Its regret less the winner's, paired by run."""


@dataclass
class Standings:
    """A comparison's outcome."""

    rounds: int
    runs: int
    seed: int
    payoff: str | None
    learners: list[Standing]

    def as_data(self) -> dict[str, Any]:
        """As JSON has it."""
        first, *others = _best_first(self)
        lead = others and {
            "of": first.learner,
            "over": others[0].learner,
            **others[0].behind._asdict(),
        }
        learners = [
            {"learner": name, "per_round": mean, **total._asdict(), "behind": behind._asdict()}
            for name, mean, total, behind in self.learners
        ]
        size = {"rounds": self.rounds, "runs": self.runs, "seed": self.seed, "payoff": self.payoff}
        return {**size, "learners": learners, "lead": lead or None}


_LONGEST_NAME = 60


def verdict(found: Standings) -> str:
    """A learner has won only if every other one's paired interval lies above it."""
    first, *others = _best_first(found)
    form, name = _format(found), _name(first)
    if not others:
        regret = f"{first.total.regret:z{form}}{_bracketed(first.total, form)}"
        return f"{name} had a regret of {regret} after {counted(found.rounds, 'round')}."
    if tied := [each for each in others if is_tie(first.total.regret, each.total.regret)]:
        return f"{name} tied for the least regret with {_some(tied, 'and')}."
    if found.runs == 1:
        return f"{name} had the least regret, but one run cannot show that it is clearly ahead."
    if close := [each for each in others if (each.behind.low or 0) <= 0]:
        return f"{name} had the least regret, but is not clearly ahead of {_some(close, 'or of')}."
    lead = others[0].behind
    return (
        f"{name} won, with {lead.regret:z{form}} less regret than {_name(others[0])}"
        f"{_bracketed(lead, form)}."
    )


def is_tie(regret: float, other: float) -> bool:
    """Sums of the same losses in another order may differ in their last digits."""
    return math.isclose(regret, other, rel_tol=1e-11)


def comparison_table(found: Standings, bounds: Mapping[str, float]) -> TableSection:
    learners, form = _best_first(found), _format(found)
    mean_form = number_format(min(max(abs(each.per_round) for each in learners), 1))
    rows: list[TableRow] = []
    for each in learners:
        bound = bounds.get(each.learner)
        last = {
            f"Mean {found.payoff or 'loss'}": f"{each.per_round:z{mean_form}}",
            "Proved bound": interval_text(bound, bound, form),
        }
        behind = _estimate(each.behind) if rows else None
        names, style = {"Learner": each.learner}, found.learners.index(each)
        rows.append(TableRow(names, _estimate(each.total), behind, form, last=last, style=style))
    note = "Intervals are Student's, for the mean over runs."
    if len(learners) > 1:
        note += " Differences are paired by run, and not adjusted for their number."
    if found.runs == 1:
        note = "A single run has no intervals."
    return standings_table("The learners", rows, "Regret", "Behind the first", note)


def _best_first(found: Standings) -> list[Standing]:
    return sorted(found.learners, key=lambda each: each.total.regret)


def _estimate(found: RegretInterval) -> Estimate:
    return Estimate(found.regret, found.low, found.high, most=found.regret)


def _name(learner: Standing) -> str:
    return shortened(learner.learner, _LONGEST_NAME)


def _some(learners: list[Standing], joint: str) -> str:
    rest = f" {joint} {counted(len(learners) - 1, 'other learner')}"
    return _name(learners[0]) + rest * (len(learners) > 1)


def _format(found: Standings) -> str:
    """The least regret gets three digits, unless it is next to nothing."""
    sizes = [abs(each.total.regret) for each in found.learners]
    return number_format(min((size for size in sizes if size > max(sizes) / 1e4), default=0))


def _bracketed(row: RegretInterval, form: str) -> str:
    ends = interval_text(row.low, row.high, form)
    return f" (95% interval {ends})" if " to " in ends else ""
