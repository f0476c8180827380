"""Users' experts and regressors. river and scikit-learn models are known by their methods."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.features import Names, as_given
from graphbandits.core.validation import listed, number, number_array, require_few
from graphbandits.learners.base import Setting

_GROWTH = 1.2  # A model without `partial_fit` is fitted again when its rows have grown this much.
_LEAST_ROWS = 5
_MOST_ROWS_NEEDED = 1000


class UserContext:
    """A context as the user gave it, followed by a problem's open terms."""

    def __init__(self, setting: Setting, context: Floats) -> None:
        names, terms = setting.feature_names, setting.problem.terms if setting.problem else ()
        self._features = len(context) - len(terms)
        self._values = as_given(context, names)
        is_named = names.are_given if isinstance(names, Names) else bool(names)
        self._is_named = is_named or bool(terms and not self._features)
        self._by_name = dict(zip([*(names or range(self._features)), *terms], self._values))

    def for_function(self) -> Any:
        return dict(self._by_name) if self._is_named else _array(self._values)

    def for_river(self) -> dict[Any, Any]:
        """river takes a gap as a missing key."""
        return {name: value for name, value in self._by_name.items() if value == value}

    def for_new_model(self) -> Any:
        return self._frame(list(self._by_name)) if self._is_named else _array([self._values or [0]])

    def for_fitted_model(self, model: Any) -> Any:
        """One that was fitted on a frame gets its own columns, and any other gets no terms."""
        if not hasattr(model, "feature_names_in_"):
            return _array([self._values[: self._features]])
        wanted = list(model.feature_names_in_)
        if missing := [name for name in wanted if name not in self._by_name]:
            raise ValueError(
                f"{type(model).__name__} was fitted on the features {listed(missing)}, "
                "which the context does not name"
            )
        return self._frame(wanted)

    def _frame(self, names: list[Any]) -> Any:
        import pandas as pd

        return pd.DataFrame([[self._by_name[name] for name in names]], columns=names)


def _array(values: list[Any]) -> Any:
    array = np.array(values, object)
    return array.astype(float) if all(type(each) in (float, int) for each in array.flat) else array


def require_regressor(model: Any) -> None:
    pairs = (("learn_one", "predict_one"), ("partial_fit", "predict"), ("fit", "predict"))
    if isinstance(model, type) or not any(all(hasattr(model, m) for m in pair) for pair in pairs):
        raise TypeError(
            "regressor must be a river or scikit-learn regressor, such as SGDRegressor(), "
            f"not {model!r}"
        )


class Regressors:
    """A copy of the user's regressor for each arm. Until it has learnt, an arm predicts 0."""

    def __init__(self, model: Any, setting: Setting) -> None:
        self._setting, self._is_river = setting, hasattr(model, "learn_one")
        self._models = [copy.deepcopy(model) for _ in range(setting.arms)]
        self._fitted = [0] * setting.arms
        self._seen: list[list[tuple[Any, float]]] = [[] for _ in range(setting.arms)]

    def predict(self, context: Floats) -> Floats:
        row, losses = self._row(context), np.zeros(len(self._models))
        for arm, model in enumerate(self._models):
            if self._fitted[arm]:
                loss = model.predict_one(row) if self._is_river else np.ravel(model.predict(row))[0]
                losses[arm] = number("the regressor's prediction", loss)
        return losses

    def learn(self, context: Floats, arms: list[int], losses: list[float]) -> None:
        row = self._row(context)
        for arm, loss in zip(arms, losses):
            model = self._models[arm]
            if self._is_river:
                model.learn_one(dict(row), loss)
            elif hasattr(model, "partial_fit"):
                model.partial_fit(row, [loss])
            else:
                self._refit(arm, [*self._seen[arm], (row, loss)])
                continue
            self._fitted[arm] += 1

    def _refit(self, arm: int, seen: list[tuple[Any, float]]) -> None:
        """A model that only lacks rows, as ten nearest neighbours do among five, waits for more."""
        if len(seen) >= max(_GROWTH * self._fitted[arm], _LEAST_ROWS):
            try:
                _fit(self._models[arm], seen)
                self._fitted[arm] = len(seen)
            except ValueError:
                if len(seen) >= _MOST_ROWS_NEEDED:
                    raise
                # Any other fault shows again when the same rows are repeated.
                _fit(copy.deepcopy(self._models[arm]), seen * (_MOST_ROWS_NEEDED // len(seen) + 1))
                self._fitted[arm] = 0
        self._seen[arm] = seen

    def _row(self, context: Floats) -> Any:
        given = UserContext(self._setting, context)
        return given.for_river() if self._is_river else given.for_new_model()


_SLACK = 1e-4  # Probabilities that were rounded, or single precision, miss 1 by less.


def checked_experts(experts: Any) -> tuple[Any, ...]:
    if isinstance(experts, str | Mapping) or not isinstance(experts, Iterable) or _advises(experts):
        raise TypeError(f"experts must be a list of functions or classifiers, not {experts!r}")
    experts = tuple(experts)
    if not experts:
        raise ValueError("experts is empty")
    for place, expert in enumerate(experts):
        if isinstance(expert, type) or not _advises(expert):
            raise TypeError(
                f"expert {place} must be a function or a fitted classifier, not {expert!r}; "
                "pass a table as advice="
            )
    return tuple(experts)


def _advises(expert: Any) -> bool:
    return callable(expert) or hasattr(expert, "predict") or hasattr(expert, "predict_one")


def checked_advice(advice: Any) -> Any:
    """A copy: rounds × experts of arms, or rounds × experts × arms of probabilities."""
    require_few("advice", advice)
    table = np.array(advice, None if hasattr(advice, "__array__") else object)
    if table.ndim not in (2, 3) or not table.size:
        raise ValueError(
            "advice must have a row for each round and a column for each expert, with an arm or "
            f"a distribution in each cell, but its shape is {table.shape}"
        )
    return read_only(table if table.ndim == 2 else _distributions("advice", table, 3))


def _distributions(name: str, values: Any, dimensions: int) -> Floats:
    chances = number_array(name, values, dimensions, 0, 1 + _SLACK)
    totals = chances.sum(axis=-1, keepdims=True)
    if len(wrong := totals[abs(totals - 1) > _SLACK]):
        raise ValueError(f"the probabilities in {name} must sum to 1, not to {wrong[0]:g}")
    return np.asarray(chances / totals)


class ExpertPanel:
    """Asks a user's experts, and checks their advice."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._positions = {arm: place for place, arm in enumerate(setting.graph.arms)}

    def positions(self, table: Any) -> Ints:
        places = [self._position("advice", arm) for arm in table.ravel().tolist()]
        return np.array(places, np.int64).reshape(table.shape)

    def ask(self, experts: Sequence[Any], context: Floats) -> Floats:
        given = UserContext(self._setting, context)
        advice = np.zeros((len(experts), len(self._positions)))
        for place, expert in enumerate(experts):
            if hasattr(expert, "predict_one"):
                answer = expert.predict_one(given.for_river())
            elif hasattr(expert, "predict"):
                answer = expert.predict(given.for_fitted_model(expert))[0]
            else:
                answer = expert(given.for_function())
            self._write(f"the advice of expert {place}", answer, advice[place])
        return advice

    def _write(self, name: str, answer: Any, out: Floats) -> None:
        if isinstance(answer, Mapping):
            places = [self._position(name, arm) for arm in answer]
            out[places] = _distributions(name, list(answer.values()), 1)
        elif isinstance(answer, list | np.ndarray) or (
            isinstance(answer, tuple) and answer not in self._positions
        ):
            if np.shape(answer) != out.shape:
                raise ValueError(f"{name} must be an arm or {len(out)} probabilities: {answer!r}")
            out[:] = _distributions(name, answer, 1)
        else:
            out[self._position(name, answer)] = 1.0

    def _position(self, name: str, arm: Any) -> int:
        try:
            return self._positions[arm]
        except (KeyError, TypeError):
            raise ValueError(
                f"{name} names {arm!r}, which is no arm; the arms are {listed(self._positions)}"
            ) from None


def _fit(model: Any, seen: list[tuple[Any, float]]) -> None:
    import pandas as pd

    rows, losses = zip(*seen)
    is_frame = isinstance(rows[0], pd.DataFrame)
    model.fit(pd.concat(rows, ignore_index=True) if is_frame else np.vstack(rows), np.array(losses))
    model.predict(rows[-1])  # Some models complain only now.
