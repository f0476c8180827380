"""Online learning with feedback graphs: decisions where one action tells you about others.

Names load on first use, so importing the package, or asking the command for help, is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from graphbandits.core.version import __version__ as __version__

if TYPE_CHECKING:
    from graphbandits import envs as envs
    from graphbandits import graphs as graphs
    from graphbandits import kit as kit
    from graphbandits import problems as problems
    from graphbandits._jit.calls import SlowCodeWarning as SlowCodeWarning
    from graphbandits.checks import check_learner as check_learner
    from graphbandits.experiments.experiment import Experiment as Experiment
    from graphbandits.experiments.recipes import one_good_arm as one_good_arm
    from graphbandits.experiments.sweep import Sweep as Sweep
    from graphbandits.graphs.graph import Graph as Graph
    from graphbandits.graphs.measures.measure import Measure as Measure
    from graphbandits.graphs.reading import read_graph as read_graph
    from graphbandits.learners import *  # noqa: F403
    from graphbandits.learners.forecast import Forecast as Forecast
    from graphbandits.live.agent import Agent as Agent
    from graphbandits.live.evaluation.evaluate import evaluate as evaluate
    from graphbandits.live.records import AgentWarning as AgentWarning
    from graphbandits.live.records import Decision as Decision
    from graphbandits.live.records import Decisions as Decisions
    from graphbandits.live.records import Prediction as Prediction
    from graphbandits.live.store.errors import StoreError as StoreError
    from graphbandits.simulate.compare import Interrupted as Interrupted
    from graphbandits.simulate.compare import compare as compare
    from graphbandits.simulate.congestion import play_congestion as play_congestion
    from graphbandits.simulate.measurements import fit_exponent as fit_exponent
    from graphbandits.simulate.results import Results as Results
    from graphbandits.simulate.trace import Trace as Trace
    from graphbandits.simulate.trace import trace as trace
    from graphbandits.theory.assessment import assess as assess
    from graphbandits.theory.bounds.curves import regret_bound as regret_bound
    from graphbandits.theory.fit import MismatchError as MismatchError
    from graphbandits.theory.games import classify_game as classify_game

_SUBPACKAGES = ("envs", "graphs", "kit", "problems")
_HOMES = {
    "Agent": "live.agent",
    "AgentWarning": "live.records",
    "Decision": "live.records",
    "Decisions": "live.records",
    "Experiment": "experiments.experiment",
    "Forecast": "learners.forecast",
    "Graph": "graphs.graph",
    "Interrupted": "simulate.compare",
    "Measure": "graphs.measures.measure",
    "MismatchError": "theory.fit",
    "Prediction": "live.records",
    "Results": "simulate.results",
    "SlowCodeWarning": "_jit.calls",
    "StoreError": "live.store.errors",
    "Sweep": "experiments.sweep",
    "Trace": "simulate.trace",
    "assess": "theory.assessment",
    "check_learner": "checks",
    "classify_game": "theory.games",
    "compare": "simulate.compare",
    "evaluate": "live.evaluation.evaluate",
    "fit_exponent": "simulate.measurements",
    "one_good_arm": "experiments.recipes",
    "play_congestion": "simulate.congestion",
    "read_graph": "graphs.reading",
    "regret_bound": "theory.bounds.curves",
    "trace": "simulate.trace",
}


def _module(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return sorted([*_SUBPACKAGES, *_HOMES, *_module("learners").__all__])


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in _SUBPACKAGES:
        return _module(name)
    if name in _HOMES or (name[:1].isupper() and name in _module("learners").__all__):
        globals()[name] = getattr(_module(_HOMES.get(name, "learners")), name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
