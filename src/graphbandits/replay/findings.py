"""Playing every learner and rule on every series, and what that says."""

from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from graphbandits.core.arrays import Floats
from graphbandits.core.rng import settled_seed
from graphbandits.core.text import option
from graphbandits.core.validation import number, whole_number
from graphbandits.files.text import folded
from graphbandits.learners import Auto
from graphbandits.replay.log import LogsBySeries, read_log
from graphbandits.replay.panel import pooled_actions
from graphbandits.replay.request import ReplayRequest
from graphbandits.replay.series import (
    Candidate,
    ReplaySeries,
    ScoreRow,
    advice,
    candidates_for,
    series_for,
)
from graphbandits.report.replay import (
    BEST_FIXED,
    Gain,
    LearnerResult,
    LimitRow,
    LogFindings,
    SeriesResult,
)
from graphbandits.simulate.measurements import mean_interval


def limit_table(all_series: list[ReplaySeries]) -> list[LimitRow]:
    """Over all rows. Each figure is a pair: the least and the most that the log allows."""
    limits = np.unique(np.concatenate([series.env.problem.amounts for series in all_series]))
    shares, waits = [], []
    for end in ("lowest", "highest"):
        times = np.sort(np.concatenate([getattr(s.env.history, end)[:, 0] for s in all_series]))
        within = np.searchsorted(times, limits, "right")
        spent = np.append(0, np.cumsum(times))[within]
        shares.append(1 - within / len(times))
        waits.append(spent / len(times) + shares[-1] * limits)
    # Above the longest run, all limits are alike.
    useful = np.count_nonzero(shares[0] > 0) + 1
    return [
        LimitRow(limit, cut_off, wait)
        for limit, cut_off, wait in zip(
            limits[:useful].tolist(), np.transpose(shares).tolist(), np.transpose(waits).tolist()
        )
    ]


PAST, FIXED = "Your own choices", "Your fixed choice"
_ROUNDS_BY_DEFAULT = 100_000
_BLOCKS = 20
_LONGEST_DELAY = 100_000

Scores = dict[str, Floats]
"""By name: what `ReplaySeries.scores` gives, as a mean over runs."""


class Replayed(NamedTuple):
    """A log's findings, with what its page needs besides."""

    found: LogFindings
    totals: Scores
    """Over all series."""
    candidates: list[Candidate]
    first: ReplaySeries
    delay: int
    pooled: dict[str, Floats]
    """The first series' actions, for the candidates that played all the series together."""

    def actions(self, candidate: Candidate, run: int) -> Floats:
        """In the first series."""
        if candidate.name in self.pooled:
            return self.first.capped(self.pooled[candidate.name])
        return candidate.actions(self.first, self.found.seed, run, self.delay)


def replay(request: ReplayRequest) -> Replayed:
    reading = read_log(request)
    all_series, remarks = _all_series(request, reading)
    candidates = candidates_for(request, list(all_series.values()))
    rounds = sum(len(series.log.values) - series.opening for series in all_series.values())
    runs = min(max(_ROUNDS_BY_DEFAULT // rounds, 1), 20) if request.runs is None else request.runs
    runs, seed = whole_number("runs", runs, most=100_000), settled_seed(request.seed)
    best_fixed = {key: int(series.fixed_totals().argmax()) for key, series in all_series.items()}
    delay = whole_number("delay", request.delay, 0, _LONGEST_DELAY)
    envs = {key: series.env for key, series in all_series.items()}
    pooled = {
        each.name: pooled_actions(envs, each.learner, delay)
        for each in candidates
        if each.pools(all_series.values())
    }
    scores = {
        key: _scores(
            request,
            series,
            candidates,
            runs,
            seed + place,
            best_fixed[key],
            {n: a[key] for n, a in pooled.items()},
        )
        for place, (key, series) in enumerate(
            tqdm(all_series.items(), unit=" series", leave=False, delay=1, disable=None)
        )
    }
    first = next(iter(all_series.values()))
    totals = {
        name: np.sum([each[name] for each in scores.values()], axis=0)
        for name in scores[next(iter(all_series))]
    }
    reference = next(name for name in (PAST, FIXED, BEST_FIXED) if name in totals)
    advised = _advised(candidates, totals)
    together = _pooled_advice(advised, all_series) if advised.name in pooled else {}
    problem = first.env.problem
    learners = [
        LearnerResult(
            learner=name,
            payoff=float(each[ScoreRow.LEAST].sum()),
            payoff_most=float(each[ScoreRow.MOST].sum()),
            answered=float(each[ScoreRow.ANSWERED].sum() / rounds),
            over_reference=gain_over(each, totals[reference]),
        )
        for name, each in sorted(totals.items(), key=lambda item: -item[1][ScoreRow.LEAST].sum())
    ]
    series = [
        SeriesResult(
            list(key),
            len(series.log.values) - series.opening,
            series.opening,
            list(series.env.graph.arms),
            series.env.graph.labels[best_fixed[key]],
            {name: float(each[ScoreRow.LEAST].sum()) for name, each in scores[key].items()},
            *_next(request, series, advised, seed, together.get(key)),
        )
        for key, series in all_series.items()
    ]
    arguments, spec = request.arguments, request.spec
    found = LogFindings(
        problem=request.kind.__name__.lower(),
        column=reading.column,
        rounds=rounds,
        remarks=[*reading.remarks, *remarks, *_remarks(request, all_series, best_fixed)],
        limits=limit_table(list(all_series.values())) if spec.limit_penalty else [],
        action_name=problem.action_name,
        payoff_name=problem.payoff_name,
        terms={name: arguments[name] for name in spec.terms},
        choices={name: arguments[name] for name, each in spec.choices.items() if each.among},
        features=list(request.features),
        by=list(request.by),
        runs=runs,
        seed=seed,
        reference=reference,
        learners=learners,
        advice=advised.name,
        series=series,
    )
    of_first = {name: actions[next(iter(all_series))] for name, actions in pooled.items()}
    return Replayed(found, totals, candidates, first, delay, of_first)


def limits_alone(request: ReplayRequest) -> LogFindings:
    """For a timeout whose penalty is unknown. No learner can be scored without it."""
    request = request._replace(
        arguments={**request.arguments, str(request.spec.limit_penalty): 0.0}
    )
    reading = read_log(request)
    all_series, remarks = _all_series(request, reading)
    rounds = sum(len(series.log.values) for series in all_series.values())
    name, limits = request.kind.__name__.lower(), limit_table(list(all_series.values()))
    return LogFindings(name, reading.column, rounds, [*reading.remarks, *remarks], limits)


def _all_series(
    request: ReplayRequest, reading: LogsBySeries
) -> tuple[dict[Any, ReplaySeries], list[str]]:
    made = {key: series_for(request, log) for key, log in reading.series.items()}
    all_series = {key: series for key, series in made.items() if series}
    remedy = f"too few values above zero to judge a grid by; pass {option(request.actions_name)}"
    if not all_series:
        raise ValueError(f"{request.file}: column {reading.column!r} has {remedy}")
    left_out = "; ".join([", ".join(key) for key in made if key not in all_series][:3])
    remark = f"{len(made) - len(all_series):,} series, such as {left_out}, had {remedy}."
    return all_series, [remark] if left_out else []


def _scores(
    request: ReplayRequest,
    series: ReplaySeries,
    candidates: list[Candidate],
    runs: int,
    seed: int,
    best_fixed: int,
    pooled: dict[str, Floats],
) -> Scores:
    """`pooled` has the actions of the candidates that played all the series together."""
    scores = {BEST_FIXED: series.scores(series.env.problem.amounts[best_fixed])}
    for candidate in candidates:
        if candidate.name in pooled:
            actions = [series.capped(pooled[candidate.name])]
        else:
            played = range(runs if candidate.is_random(series) else 1)
            actions = [candidate.actions(series, seed, n, request.delay) for n in played]
        scores[candidate.name] = np.mean([series.scores(each) for each in actions], 0)
    if series.log.past is not None:
        scores[PAST] = series.scores(series.env.problem.amounts_of(series.log.past))
    if request.fixed is not None:
        scores[FIXED] = series.scores(
            series.env.problem.amounts_of([_fixed_choice(request, series)])
        )
    return scores


def _fixed_choice(request: ReplayRequest, series: ReplaySeries) -> Any:
    choice = request.fixed
    if request.spec.values == "yes or no":
        answers = {"yes": 1, "true": 1, "1.0": 1, "no": 0, "false": 0, "0.0": 0}
        if folded(str(choice)) not in answers:
            raise ValueError(f"{option('fixed')} must be yes or no, not {choice!r}")
        return answers[folded(str(choice))]
    if isinstance(choice, str) and request.spec.values != "names":
        raise ValueError(f"{option('fixed')} must be a number, not {choice!r}")
    return choice if isinstance(choice, str) else number(option("fixed"), choice, least=0)


def gain_over(scores: Floats, reference: Floats) -> Gain:
    """The interval treats twenty stretches of the history as independent draws."""
    used = np.flatnonzero(np.any(scores != 0, axis=0) | np.any(reference != 0, axis=0))
    ends = np.stack(
        [
            scores[ScoreRow.LEAST] - reference[ScoreRow.MOST],
            scores[ScoreRow.MOST] - reference[ScoreRow.LEAST],
        ]
    )
    if scores is reference:
        ends[:] = 0
    stretches = np.array_split(used, min(_BLOCKS, len(used)) or 1)
    blocks = np.column_stack([ends[:, stretch].sum(axis=1) for stretch in stretches])
    gain, low, high = (len(stretches) * each for each in mean_interval(blocks))
    interval = (float(low[0]), float(high[1])) if len(stretches) > 1 else (None, None)
    return Gain(float(gain[0]), float(gain[1]), *interval)


def _advised(candidates: list[Candidate], totals: Scores) -> Candidate:
    """`Auto`, unless another is clearly ahead of it: the best of several is partly luck."""
    best = max(candidates, key=lambda candidate: totals[candidate.name][ScoreRow.LEAST].sum())
    auto = next((candidate for candidate in candidates if candidate.name == "Auto"), best)
    return best if (gain_over(totals[best.name], totals[auto.name]).low or 0) > 0 else auto


def _pooled_advice(advised: Candidate, all_series: dict[Any, ReplaySeries]) -> dict[Any, float]:
    envs = {
        key: each.env_for_advice() for key, each in all_series.items() if each.next_date is not None
    }
    actions = pooled_actions(envs, advised.learner.for_advice())
    return {key: float(each[-1]) for key, each in actions.items()}


def _next(
    request: ReplayRequest,
    series: ReplaySeries,
    advised: Candidate,
    seed: int,
    amount: float | None,
) -> tuple[Any, str | None]:
    """The next action, and its date. `amount` is the advice, if that is known already."""
    learner, _ = advised.on(series)
    if advised.tries_every_action(series):
        learner = Auto()
    by_case = request.spec.values != "amounts" and request.features
    date = series.next_date if request.spec.has_one_round_a_date else None
    if amount is None and not by_case:
        amount = advice(series.env_for_advice(), learner, seed)
    action = None if amount is None else series.next_action(amount)
    return action, None if date is None else str(date).removesuffix("T00:00:00")


def _remarks(
    request: ReplayRequest, all_series: dict[Any, ReplaySeries], best_fixed: dict[Any, int]
) -> list[str]:
    remarks, name = [], request.actions_name
    if cut_off := sum(int(series.log.cut_off.sum()) for series in all_series.values()):
        remarks.append(
            f"{cut_off:,} of the rows were cut off. A choice beyond a cut is scored with a range."
        )
    if request.delay:
        remarks.append(f"Rows that each outcome was kept from the learners: {request.delay:,}.")
    if request.stocked:
        remarks.append("Learners may stock up to a quarter more than you ever had before.")
    if opening := sum(series.opening for series in all_series.values()):
        remarks.append(
            f"The {name} come from {opening:,} opening rows, which learners may see whole and "
            "which are not scored; "
            f"{option(name)} sets your own."
        )
    at_top = [
        key for key, series in all_series.items() if best_fixed[key] == len(series.env.graph) - 1
    ]
    if at_top and request.spec.values == "amounts":
        where = f" in {len(at_top):,} series" if request.by else ""
        remarks.append(
            f"The highest of the {name} is the best{where}, so more may be better still."
        )
    return remarks
