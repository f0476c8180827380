"""A replay's findings as text, as a chart and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits import learners
from graphbandits.core.arrays import Ints
from graphbandits.core.text import option
from graphbandits.report.labels import action_text, interval_text
from graphbandits.report.page import Page
from graphbandits.report.sections import Code, Line, LineChart, Section, TableSection, table_text
from graphbandits.report.standings_table import Estimate, TableRow, standings_table
from graphbandits.theory.words import paragraph


class Gain(NamedTuple):
    """One learner's payoff less another's. A censored log gives a range, up to `gain_most`."""

    gain: float
    gain_most: float
    low: float | None
    high: float | None

    def as_estimate(self) -> Estimate:
        return Estimate(self.gain, self.low, self.high, self.gain_most)


class LearnerResult(NamedTuple):
    """What a learner or a rule earned over all series, and its gain over the reference."""

    learner: str
    payoff: float
    payoff_most: float
    answered: float
    """The share of the rounds whose payoff the log settles."""
    over_reference: Gain


class SeriesResult(NamedTuple):
    """One series of a replay."""

    key: list[str]
    rounds: int
    opening: int
    actions: list[Any]
    best_fixed: Any
    payoffs: dict[str, float]
    next: Any
    next_date: str | None


class LimitRow(NamedTuple):
    """What one time limit would have done: the least and the most that the log allows."""

    limit: float
    cut_off: list[float]
    mean_wait: list[float]


@dataclass
class LogFindings:
    """What a replay found. Without a penalty, one of time limits has no learners."""

    problem: str
    column: str
    rounds: int
    remarks: list[str]
    limits: list[LimitRow] = field(default_factory=list)
    action_name: str = ""
    payoff_name: str = ""
    terms: dict[str, float | str] = field(default_factory=dict)
    """Each is a number or the name of a column."""
    choices: dict[str, str] = field(default_factory=dict)
    features: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)
    runs: int = 0
    seed: int = 0
    reference: str = ""
    learners: list[LearnerResult] = field(default_factory=list)
    advice: str = ""
    series: list[SeriesResult] = field(default_factory=list)

    def as_data(self) -> dict[str, Any]:
        """What the command prints as JSON."""
        about = {"problem": self.problem, "column": self.column}
        limits = {"limits": [row._asdict() for row in self.limits]} if self.limits else {}
        if not self.learners:
            return {**about, "rounds": self.rounds, "remarks": self.remarks, **limits}
        learners = [{**row._asdict(), **row.over_reference._asdict()} for row in self.learners]
        for row in learners:
            del row["over_reference"]
        plain = ("features", "by", "rounds", "runs", "seed", "remarks", "reference")
        return {
            **about,
            "action_name": self.action_name,
            "payoff_name": self.payoff_name,
            "terms": self.terms | self.choices,
            **{name: getattr(self, name) for name in plain},
            "learners": learners,
            "advice": self.advice,
            "series": [each._asdict() for each in self.series],
            **limits,
        }


BEST_FIXED = "Best fixed choice, in hindsight"
_MOST_SERIES_LISTED, _MOST_SERIES_ON_A_PAGE, _MOST_LIMITS_LISTED = 10, 100, 20
_INTERVALS = "Intervals treat twenty stretches of the history as independent draws."
_CALLS = {
    "Seasonal": "gb.GradientRule(seasonal=True)",
    "Thompson": 'gb.Thompson("gaussian")',
    "ThompsonN": 'gb.ThompsonN("gaussian")',
}


def replay_text(found: LogFindings) -> str:
    parts = [paragraph(_setting(found), *found.remarks), table_text(_learner_table(found))]
    parts += map(table_text, _limit_tables(found))
    parts.append(paragraph(advice(found), *_next_step(found)))
    for table in _series_tables(found, _MOST_SERIES_LISTED):
        parts.append(f"{table_text(table)}\n{table.note}".rstrip())
    return "\n\n".join(parts)


def limits_text(found: LogFindings) -> str:
    """Where there is no penalty, and so no learner."""
    setting = f"What each time limit would have done to {found.rounds:,} jobs."
    next_step = (
        f"To compare learners and get advice, pass {option('penalty')}: "
        "the wait that you would accept to "
        "save one job from being cut off."
    )
    (table,) = _limit_tables(found)
    return "\n\n".join(
        [paragraph(setting, *found.remarks), table_text(table), paragraph(next_step)]
    )


def gain_chart(found: LogFindings, rounds: Ints, gains: dict[str, list[Gain]]) -> LineChart:
    lines = []
    for name, points in gains.items():
        gain, _, low, high = zip(*points)
        lines.append(Line(_row_name(found, name), rounds, gain, low, high))
    y_label = f"Gain in {found.payoff_name} over {reference_name(found)}"
    return LineChart(f"A replay of {found.column} (higher is better)", lines, "Round", y_label)


def replay_page(
    found: LogFindings,
    gains: LineChart,
    leads: dict[str, Gain],
    shown: Sequence[Section],
    command: str,
    credit: str,
) -> Page:
    """`leads` has the advised learner's gain over each other one."""
    table, money = _learner_table(found), _money_format(found)
    styles = {line.name: style for style, line in enumerate(gains.lines)}
    sections: list[Section] = [table._replace(styles=[styles.get(row[0]) for row in table.rows])]
    if leads:
        ranked = sorted(leads.items(), key=lambda item: item[1].gain)
        rows = [[name, *_gain_cells(lead, money)] for name, lead in ranked]
        header = ["Compared with", f"{found.advice} gains", "95% interval"]
        sections.append(TableSection("", header, rows, styles=[styles[name] for name, _ in ranked]))
    note = "Higher is better. A band is the 95% interval had the history ended at that round."
    lines = _stragglers_hidden(gains.lines)
    note += " Those far behind start hidden." * any(line.hidden for line in lines)
    sections.append(gains._replace(title="Gain over time", lines=lines, note=note))
    sections += [*_limit_tables(found), *_series_tables(found, _MOST_SERIES_ON_A_PAGE), *shown]
    sections.append(Code("How to rerun it", command))
    setting = " ".join([credit, _setting(found), *found.remarks, *_next_step(found)]).strip()
    return Page(f"A replay of {found.column}", advice(found), sections, setting)


def _stragglers_hidden(lines: Sequence[Line]) -> list[Line]:
    """One that loses many times what the better half gain or lose would flatten their curves."""
    finals = [float(np.asarray(line.y)[-1]) for line in lines]
    usual = max(map(abs, sorted(finals)[(len(finals) - 1) // 2 :]))
    return [line._replace(hidden=final < -4 * usual < 0) for line, final in zip(lines, finals)]


def advice(found: LogFindings) -> str:
    """What to use. A gain whose interval includes zero is not called one."""
    row, money = _row(found, found.advice).over_reference, _money_format(found)
    name, against = found.advice, reference_name(found)
    call = _CALLS.get(name, f"gb.{name}()" if hasattr(learners, name) else name)
    gain, interval = _gain_cells(row, money)
    gain += f" (95% interval {interval})" * bool(interval)
    if row.low is not None and row.low > 0:
        return f"Use {call}: its gain over {against} is {gain}."
    if found.reference == BEST_FIXED:
        return f"Use {call}. Its gain over {against}, which nobody knew in advance, is {gain}."
    if row.high is not None and row.high < 0:
        return f"Keep {against}. The gain from {name}, the learner to try otherwise, is {gain}."
    return f"This log cannot tell whether {name} beats {against}: its gain is {gain}."


def reference_name(found: LogFindings) -> str:
    if found.reference == BEST_FIXED:
        return f"the best fixed {found.action_name}"
    return str(found.reference.lower())


def _setting(found: LogFindings) -> str:
    series, noun = found.series, found.action_name
    terms = [
        f"{name} {each:g}" if isinstance(each, float) else f"{name} from {each!r}"
        for name, each in found.terms.items()
        if each
    ]
    actions = series[0].actions
    choice = f"one of {len(actions):,} {noun}s from {_shown(actions[0])} to {_shown(actions[-1])}"
    if len(series) > 1 or len(actions) < 3:
        choice = f"{'an' if noun[0] == 'a' else 'a'} {noun}"
    return (
        f"{found.rounds:,} round{'s' * (found.rounds > 1)} of {found.column}"
        + f" in {len(series):,} series" * (len(series) > 1)
        + f", with {', '.join(terms)}" * bool(terms)
        + f". Each learner picks {choice}, and sees only what that shows."
    )


def _learner_table(found: LogFindings) -> TableSection:
    money, best = _money_format(found), _row(found, BEST_FIXED).payoff
    is_censored = any(each.answered < 1 for each in found.learners)
    rows = []
    for each in found.learners:
        shares = {}
        if is_censored:
            shares["Rows answered"] = f"{each.answered:.0%}"
        elif best > 0:
            shares["Of the best fixed"] = f"{each.payoff / best:.0%}"
        payoff = Estimate(each.payoff, most=each.payoff_most)
        gain = None if each.learner == found.reference else each.over_reference.as_estimate()
        rows.append(TableRow({"": _row_name(found, each.learner)}, payoff, gain, money, shares))
    note = f"Gains are over {reference_name(found)}, on the same rows. {_INTERVALS}"
    return standings_table("The learners", rows, found.payoff_name.capitalize(), "Gain", note)


def _row_name(found: LogFindings, name: str) -> str:
    if name != BEST_FIXED:
        return name
    only = f" ({_shown(found.series[0].best_fixed)})" * (len(found.series) == 1)
    return f"Best fixed {found.action_name}{only}, in hindsight"


def _gain_cells(row: Gain, money: str) -> list[str]:
    gain = interval_text(row.gain, row.gain_most, money)
    return [gain, interval_text(row.low, row.high, money)]


def _limit_tables(found: LogFindings) -> list[TableSection]:
    if not (limits := found.limits):
        return []
    wait = ",.1f" if limits[-1].mean_wait[0] >= 100 else ".3g"
    stride = -(-len(limits) // _MOST_LIMITS_LISTED)
    best = found.series[0].best_fixed if found.series else None
    rows = [
        [_shown(row.limit), _span(row.cut_off, ".1%"), _span(row.mean_wait, wait)]
        for place, row in enumerate(limits, 1 - len(limits))
        if place % stride == 0 or row.limit == best
    ]
    return [TableSection("Each time limit", ["Limit", "Cut off", "Mean wait"], rows)]


def _next_step(found: LogFindings) -> list[str]:
    first, noun = found.series[0], found.action_name
    if first.next is None:
        return [f"The next {noun} depends on that case's features."]
    caveats = ["the last row's terms"] * any(isinstance(each, str) for each in found.terms.values())
    caveats += ["no features but the date"] * bool(found.features)
    caveat = f", with {' and '.join(caveats)}," * bool(caveats)
    if len(found.series) > 1:
        return [f"Each series' next {noun}{caveat} is below."]
    date = f" for {first.next_date}" if first.next_date else ""
    return [f"The next {noun}{date}{caveat} is {_shown(first.next)}."]


def _series_tables(found: LogFindings, most: int) -> list[TableSection]:
    series, money = found.series, _money_format(found)
    if len(series) == 1 or series[0].next is None:
        return []
    header = [", ".join(found.by), found.payoff_name.capitalize(), "Best fixed", "Next"]
    rows = [
        [
            ", ".join(each.key),
            f"{each.payoffs[found.advice]:{money}}",
            _shown(each.best_fixed),
            _shown(each.next),
        ]
        for each in series[:most]
    ]
    rest = f"{option('json')} lists all {len(series):,} series." * (len(series) > most)
    return [TableSection(f"Each series, with {found.advice}", header, rows, rest)]


def _row(found: LogFindings, name: str) -> LearnerResult:
    return next(row for row in found.learners if row.learner == name)


def _money_format(found: LogFindings) -> str:
    size = abs(_row(found, BEST_FIXED).payoff) or abs(found.learners[0].payoff)
    return ",.0f" if size >= 1000 else ",.2f" if size >= 1 or not size else ".3g"


def _span(ends: Sequence[float], form: str) -> str:
    return interval_text(ends[0], ends[1], form)


def _shown(action: Any) -> str:
    return action_text(float(action) if type(action) is int else action)
