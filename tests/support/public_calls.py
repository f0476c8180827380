"""Every public function, with each argument made awkward in turn, and a use of its result."""

import functools
import inspect
import re
import traceback
import zlib
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import networkx
import numpy as np
from awkward_values import awkward_values
from capped import starting
from helpers import EFFORT

import graphbandits as gb
from graphbandits import envs, graphs, kit, problems
from graphbandits.graphs.varying import SuppliedGraph

GRAPH, MEANS = graphs.cliques([2, 1]), [0.2, 0.5, 0.4]
SQUARE = [[1.0, 0.5, 0.0], [0.5, 1.0, 0.5], [0.0, 0.5, 1.0]]
EDGES = [(0, 1), (1, 2), (0, 2)]
ROADS = [("a", "b", 1.0), ("b", "c", 1.0), ("a", "c", 3.0)]
STOCK, PAIR = problems.Stock([0, 1, 2], 5, 3), problems.Subset(3, 2, max_loss=1)
TRIP = {"network": ROADS, "source": "a", "sink": "c"}
ENV, SETTING = envs.Bernoulli(MEANS, GRAPH), kit.Setting(GRAPH)
SCORES = np.array(MEANS)
LOG = {"arm": [2, 1, 2], "sold": [1, 1, 0]}
RIGHT = {
    **dict.fromkeys(["graph", "graph_or_problem"], GRAPH),
    **dict.fromkeys(["mean_losses", "win_chances", "ratings", "scores", "regret"], MEANS),
    **dict.fromkeys(["matrix", "similarity", "influence"], SQUARE),
    **dict.fromkeys(["k", "rows", "columns", "leaves", "nodes", "shape"], 3),
    **dict.fromkeys(["p", "r", "rate", "scale"], 0.5),
    **dict.fromkeys(["price", "gain", "loss", "penalty"], 5),
    **dict.fromkeys(["arm", "m", "cost", "every"], 1),
    **{name: [1, 2, 3] for name in ("levels", "bids", "prices", "reserves", "limits", "doses")},
    **{"arms": [0, 1, 2], "sizes": [1, 2], "parameter": [1, 2, 4], "horizon": 5, "size": 2},
    **{"learner": gb.Exp3(), "learners": [gb.Exp3()], "env": ENV, "setting": SETTING, **TRIP},
}
"""For each parameter without a default, unless `SPECIAL` says otherwise."""
SPECIAL = {
    "Agent": {"learner": gb.Exp3()},
    "Agent.add_arms": {"arms": [7]},
    "Agent.backup": {"path": "backup.db"},
    "Agent.cancel": {"decision": 1},
    "Agent.choose": {"available": [0, 1]},
    "Agent.choose_many": {"keys": ["a", "b"], "available": [0, 1]},
    "Agent.export": {"path": "log.csv"},
    "Agent.find": {"key": "first"},
    "Agent.learn": {"played": [0, 0], "losses": [0.5, 0.2]},
    "Agent.open": {"path": "agent.db"},
    "Agent.retire_arms": {"arms": [1]},
    "Agent.update": {"decision": 1, "played": 0, "losses": {0: 0.5}},
    "Agent.update_many": {"decisions": [1], "losses": [MEANS]},
    "Graph.draw": {"marked": [0], "values": MEANS},
    "Graph.from_edges": {"edges": EDGES, "directed": False, "self_loops": True},
    "Graph.from_networkx": {"graph": networkx.path_graph(3), "self_loops": True},
    "Graph": {"weights": "signal"},
    "Results.difference": {"learner": "Exp3", "other": "Uniform"},
    "Results.load": {"path": "results.parquet"},
    "Results.report": {"path": "page.html", "rerun": False},
    "Results.save": {"path": "saved.parquet"},
    "Results.save_plot": {"path": "plot.svg"},
    "Experiment": {"runs": 2, "horizon": 5, "sweep": {"delay": [0, 1]}},
    "Exp4G": {"advice": [[0, 1]] * 9},
    "SpectralUCB": {"similarity": SQUARE},
    "check_learner": {"learner": gb.GraphMOSS(), "learns": False},
    "classify_game": {"losses": SQUARE, "signals": [[0, 1, 1], [0, 0, 0], [0, 1, 2]]},
    "compare": {"horizon": 5, "progress": False, "runs": 2},
    "evaluate": {"log": LOG, "graph_or_problem": STOCK, "policy": {0: 0.5, 1: 0.5}},
    "fit_exponent": {"regret": [MEANS] * 3},
    "one_good_arm": {"gap": 0.1},
    "trace": {"horizon": 5, "rounds": 3},
    "play_congestion": {"learners": [gb.FollowMap()] * 2, "trips": [("a", "c")], "runs": 1},
    "read_graph": {"path": "edges.txt", "directed": True, "self_loops": True},
    "envs.Contextual": {"weights": [MEANS, MEANS], "offsets": MEANS},
    "envs.Custom": {"function": lambda *_: MEANS},
    "envs.HiddenGraphAdversary": {"k": 8, "horizon": 10_000},
    "envs.Influence": {"network": SQUARE},
    "envs.RandomWalk": {"start": MEANS},
    "envs.Ratings": {"problem": SQUARE},
    "envs.Replay": {"problem": STOCK, "values": [1, 0, 3, 2, 1]},
    "envs.Sets": {"problem": PAIR, "losses": MEANS},
    "envs.StrongAdversary": {"graph": graphs.bandit(3), "horizon": 10_000},
    "envs.Switching": {"mean_losses": [MEANS, MEANS]},
    "envs.Table": {"losses": [MEANS] * 5, "contexts": [[1.0]] * 5},
    "envs.UnobservableAdversary": {"graph": gb.Graph([[1, 0], [1, 0]])},
    "envs.WeakAdversary": {"graph": graphs.revealing_action(4), "horizon": 10_000},
    "graphs.RoadNetwork": {"times": {("a", "b"): 1.0}},
    "graphs.changing": {"graphs": [GRAPH, GRAPH]},
    "graphs.hidden": {"arms": GRAPH},
    "graphs.road_network": {"source": ROADS, "directed": True},
    "graphs.similarity_from_features": {"features": SQUARE, "neighbours": 1},
    "graphs.similarity_from_ratings": {"users": [0, 0, 1], "items": [0, 1, 2], "neighbours": 1},
    "kit.compiled": {"function": lambda: 1},
    "kit.lowest": {"scores": SCORES, "rng": kit.Rng(np.zeros(1, np.uint64))},
    "kit.new_estimator": {"held": True, "explorers": [0, 2]},
    "kit.new_exp_weights": {"arms": 3},
    "kit.notes_needed": {"held": True},
    "problems.Bid": {"value": 5},
    "problems.Combinatorial": {"oracle": lambda weights: [0, 1]},
    "problems.Custom": {"actions": [1, 2], "payoff": min, "seen": lambda a, v: (v, v)},
    "problems.Dose": {"bands": [1.5, 2.5]},
}
SPECIAL["problems.Custom"]["values"] = [0, 1, 2]
NOT_TRIED = {"Decision", "Decisions", "Interrupted", "Learner", "Measure", "Needs", "Results"}
NOT_TRIED |= {"Forecast", "Prediction"}
NOT_TRIED |= {"envs.Environment", "graphs.FeedbackGraph", "graphs.Graph", "problems.Problem"}
NOT_TRIED |= {"Graph.assemble", "Sweep", "Trace", "Graph.sampler", "kit.ArmChange", "kit.Setting"}
"""These are abstract, or hold what they are given, or are for the package's own use."""
NOT_TRIED |= {"Agent.series"}  # It has no named parameter, and `Agent.open` tries the same names.

CLEAR_ENOUGH = re.compile(
    "expected str, bytes or os.PathLike|argument should be a str|surrogates not allowed"  # A path.
    "|iteration over a 0-d array|len.. of unsized object"  # One number for a list.
    "|inhomogeneous shape"  # A ragged table.
    "|The decorated object is not a function|cannot compute fingerprint of empty list"
)
LIBRARYS_OWN = {"kit.zeros"}
"""It takes what `np.zeros` does, and refuses in NumPy's words."""
_REFUSALS = (TypeError, ValueError)
SLOW = {"Graph.draw", "Results.plot", "Results.report", "Results.save_plot", "check_learner"}


class Public(NamedTuple):
    name: str
    function: object
    """A method is bound to a fresh object for each call."""
    make_owner: object = None

    def right_arguments(self):
        """Every parameter. One that is left at its default has that."""
        parameters = list(inspect.signature(self.function).parameters.values())
        named = [
            each
            for each in parameters[bool(self.make_owner) :]
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        ]
        usual = {p.name: RIGHT.get(p.name) if p.default is p.empty else p.default for p in named}
        return usual | SPECIAL.get(self.name, {})

    def call_and_use(self, arguments):
        arguments = {name: v.copy() if v is SCORES else v for name, v in arguments.items()}
        owner = [self.make_owner()] if self.make_owner else []
        returned = self.function(*owner, **arguments)
        for value in arguments.values():  # What was made must not depend on them any longer.
            if type(value) is np.ndarray and value.flags.writeable and value.dtype.kind == "f":
                value.fill(np.nan)
        for made in (returned, *owner):
            _use(made)


def _stored_agent():
    return gb.Agent.open("agent.db")


def _new_agent():
    agent = gb.Agent(graphs.bandit(3), gb.Exp3(), seed=0)
    agent.choose(key="first")
    return agent


@functools.cache
def _results():
    return gb.compare([gb.Exp3(), gb.Uniform()], ENV, 5, runs=2)


def publics():
    for module, prefix in [(gb, ""), *[(getattr(gb, n), f"{n}.") for n in gb._SUBPACKAGES]]:
        for name in module.__all__:
            member = getattr(module, name)
            is_record = isinstance(member, type) and issubclass(member, tuple | BaseException)
            if callable(member) and not is_record and prefix + name not in NOT_TRIED:
                yield Public(prefix + name, member)
    for kind, make in ((gb.Graph, lambda: GRAPH), (gb.Agent, _new_agent), (gb.Results, _results)):
        for name, member in inspect.getmembers(kind, callable):
            if name[0] != "_" and f"{kind.__name__}.{name}" not in NOT_TRIED:
                owner = _stored_agent if name == "backup" else make
                yield Public(
                    f"{kind.__name__}.{name}", member, owner if inspect.isfunction(member) else None
                )


@functools.cache
def _env_for(learner_class):
    learner = learner_class(0) if learner_class is gb.Fixed else learner_class()
    others = [envs.Replay(STOCK, [1] * 5), envs.Ratings(SQUARE, MEANS), envs.Influence(SQUARE)]
    others += [envs.Routing(**TRIP), envs.Routing(**TRIP, feedback="total")]
    for env in (ENV, envs.Bernoulli(MEANS, graphs.full(3)), *others):
        try:
            _play(learner, env)
        except ValueError:
            continue
        return env
    raise AssertionError(f"no environment here fits {learner}")


def _use(made):
    if isinstance(made, gb.Learner):
        _play(made, _env_for(type(made)))
    elif isinstance(made, envs.Environment):
        _play(gb.Auto() if made.problem else gb.Uniform(check=False), made)
    elif isinstance(made, problems.Problem):
        _use(gb.Agent(made, seed=0))
    elif isinstance(made, SuppliedGraph):
        gb.Agent(made, gb.Uniform(check=False))
    elif isinstance(made, graphs.FeedbackGraph):
        _play(gb.Uniform(check=False), envs.Bernoulli(np.full(len(made), 0.5), made))
    elif isinstance(made, graphs.RoadNetwork) and made.times:
        _use(problems.Route(made, *next(iter(made.times))))
    elif isinstance(made, gb.Agent):
        probability = made.choose().probability
        assert probability is None or 0 < probability <= 1 + 1e-12
        made.estimates()
        made.close()
    elif isinstance(made, gb.Experiment):
        made.run(workers=1, progress=False)
    elif isinstance(made, kit.ExpWeights | kit.Estimator):
        getattr(made, "weights", made).set_rate(0.1)
    elif isinstance(made, kit.Schedule):
        assert 0 <= made.at(7) < np.inf
    repr(made)


def _play(learner, env):
    assert np.isfinite(gb.compare(learner, env, 5, runs=1, workers=1, progress=False).regret).all()


def is_a_refusal(error):
    """Whether a `raise` of ours made it, or a library did with words that name the cause."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = Path(gb.__file__).parent in Path(last.filename).parents
    is_meant = (is_ours and last.line.startswith("raise ")) or CLEAR_ENOUGH.search(str(error))
    return isinstance(error, OSError) or (
        isinstance(error, ValueError | TypeError) and bool(is_meant)
    )


def faults():
    """A right call must work. An awkward one may be refused, as a bad value, type or path."""
    one_in = max(4 // EFFORT, 1)
    Path("edges.txt").write_text("0 1\n1 2\n")
    _results().save("results.parquet")
    gb.Agent(GRAPH, gb.Exp3(), store="agent.db").close()
    for public in publics():
        starting(public.name)
        right = public.right_arguments()
        public.call_and_use(right)
        for parameter, value in right.items():
            for description, make in awkward_values(value):
                label = f"{public.name}({parameter}=<{description}>)"
                if zlib.crc32(label.encode()) % (one_in * (5 if public.name in SLOW else 1)):
                    continue
                starting(label)
                try:
                    public.call_and_use({**right, parameter: make()})
                except Exception as error:
                    is_theirs = public.name in LIBRARYS_OWN or description == "a class"  # Called.
                    if not (is_a_refusal(error) or (is_theirs and type(error) in _REFUSALS)):
                        yield label, error
                plt.close("all")
