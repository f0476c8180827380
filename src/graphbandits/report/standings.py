"""Who won a comparison: as data, as a table and in words."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphbandits.report.labels import interval_text, number_format, shortened
from graphbandits.report.sections import TableSection, table_text
from graphbandits.theory.words import counted, paragraph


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
    """A comparison's outcome. A replay on a network adds its remarks and what it is `about`."""

    rounds: int
    runs: int
    seed: int
    payoff: str | None
    learners: list[Standing]
    remarks: list[str] = field(default_factory=list)
    about: dict[str, Any] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        """What the command prints as JSON."""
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
        rest = {"learners": learners, "lead": lead or None, "remarks": self.remarks}
        return {**self.about, **size, **rest}


_LONGEST_NAME = 60


def standings_text(found: Standings) -> str:
    size = f"Rounds: {found.rounds:,}. Runs: {found.runs:,}."
    table = table_text(standings_table(found, {}))
    return "\n\n".join([paragraph(*found.remarks, size), table, paragraph(verdict(found))])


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


def standings_table(found: Standings, bounds: Mapping[str, float]) -> TableSection:
    """A column with nothing in it is left out."""
    learners, form = _best_first(found), _format(found)
    means = [each.per_round for each in learners]
    mean_form = number_format(min(max(map(abs, means)), 1))
    behind = [None, *(each.behind for each in learners[1:])]

    def numbers(values: list[float | None]) -> list[str]:
        return [interval_text(value, value, form) for value in values]

    columns = [
        ("Learner", [each.learner for each in learners]),
        ("Regret", numbers([each.total.regret for each in learners])),
        interval_column([each.total for each in learners], form),
        ("Behind the first", numbers([each and each.regret for each in behind])),
        interval_column(behind, form),
        (f"Mean {found.payoff or 'loss'}", [f"{mean:z{mean_form}}" for mean in means]),
        ("Proved bound", numbers([bounds.get(each.learner) for each in learners])),
    ]
    filled = [columns[0], *(column for column in columns[1:] if any(column[1]))]
    note = (
        "Intervals are Student's, for the mean over runs."
        + " Differences are paired by run, and not adjusted for their number." * (len(learners) > 1)
        if found.runs > 1
        else "A single run has no intervals."
    )
    styles = [found.learners.index(each) for each in learners]
    return learner_table("The learners", filled, note, styles=styles)


def lost_payoff_name(found: Standings) -> str:
    """What regret means in a replay of recommendations, influence or routes."""
    if found.about.get("recorded"):
        kind = ""
    elif found.about.get("modelled"):
        kind = "modelled "
    else:
        kind = "simulated "
    return f"Total {kind}{found.payoff} lost (lower is better)"


def _best_first(found: Standings) -> list[Standing]:
    return sorted(found.learners, key=lambda each: each.total.regret)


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


def learner_table(
    title: str, columns: list[tuple[str, list[str]]], note: str, **layout: Any
) -> TableSection:
    """The table of a comparison, a sweep or a replay. A column of no cells is left out."""
    header, cells = zip(*(column for column in columns if column[1]))
    return TableSection(title, header, list(zip(*cells)), note, **layout)


def interval_column(rows: Iterable[Any], form: str) -> tuple[str, list[str]]:
    """Each row has `low` and `high`, or is None."""
    return "95% interval", [interval_text(row.low, row.high, form) if row else "" for row in rows]
