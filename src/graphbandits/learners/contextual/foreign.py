"""Speaking to users' functions and models. river and scikit-learn are known by their methods."""

import copy
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.contexts import Names, as_given
from graphbandits.core.validate import listed, number
from graphbandits.learners.base import Setting

_GROWTH = 1.2  # A model without `partial_fit` is fitted again when its rows have grown this much.
_LEAST_ROWS = 5


class Given:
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
        if len(seen) >= max(_GROWTH * self._fitted[arm], _LEAST_ROWS):
            import pandas as pd

            rows, losses = zip(*seen)
            is_frame = isinstance(rows[0], pd.DataFrame)
            table = pd.concat(rows, ignore_index=True) if is_frame else np.vstack(rows)
            self._models[arm].fit(table, np.array(losses))
            self._fitted[arm] = len(seen)
        self._seen[arm] = seen

    def _row(self, context: Floats) -> Any:
        given = Given(self._setting, context)
        return given.for_river() if self._is_river else given.for_new_model()
