import numpy as np

import graphbandits as gb
from graphbandits.core.arrays import Floats
from graphbandits.graphs.base import Observability
from graphbandits.reproductions.findings import Finding, Panel, grows_as, worst
from graphbandits.reproductions.job import GAPS, WORST_GAP, ReproductionJob, needle

CLAIM = (
    "Up to logarithms, regret grows as √T on a strongly observable graph, as T^(2/3) on a weakly "
    "observable one, and as T on any other. Exp3.G attains the first two (Alon, Cesa-Bianchi, "
    "Dekel and Koren 2015, Theorems 1 and 2)."
)
ARMS = 5
POWERS: dict[Observability, float] = {"strong": 1 / 2, "weak": 2 / 3, "unobservable": 1}
TITLES = {"strong": "Strongly observable", "weak": "Weakly observable"}


def run(job: ReproductionJob) -> Finding:
    horizons, runs = job.size(([1000, 4000, 16_000, 64_000], 40), ([500, 4000], 4))
    unseen = np.ones((ARMS, ARMS))
    unseen[:, 0] = 0
    # Each graph, the two arms that take turns to be the best, and the arms that always lose 1.
    cases = {
        "Full feedback": (gb.graphs.full(ARMS), (0, 1), []),
        "Bandit": (gb.graphs.bandit(ARMS), (0, 1), []),
        "Loopless clique": (gb.graphs.loopless_clique(ARMS), (0, 1), []),
        "Apple tasting": (gb.graphs.apple_tasting(), (0, 1), []),
        "Revealing action": (gb.graphs.revealing_action(ARMS), (1, 2), [0]),
        "Broken clique": (gb.graphs.broken_clique(ARMS), (0, 1), [2, 3, 4]),
        "One arm unseen": (gb.Graph(unseen, self_loops=False), (0, 1), []),
    }
    learners = [gb.Exp3G(check=False), gb.Uniform()]
    series: dict[str, dict[str, Floats]] = {kind: {} for kind in POWERS}
    checks, controls = [], {}
    for name, (graph, contenders, costly) in cases.items():
        envs = [needle(graph, gap, best, costly) for gap in GAPS for best in contenders]
        regret, uniform = np.stack([job.regrets(learners, envs, t, runs) for t in horizons], 1)
        kind = graph.observability
        control = None if kind == "unobservable" else uniform  # There, nothing does better.
        checks.append(grows_as(f"Exponent of T: {name}", POWERS[kind], horizons, regret, control))
        series[kind][name] = worst(regret)
        controls[kind] = {f"Uniform, {name.lower()}": worst(uniform)}
    panels = []
    for (kind, power), slope in zip(POWERS.items(), ("1/2", "2/3", "1")):
        lowest = min(each[0, 0] for each in series[kind].values())
        guide = {f"Slope {slope}": 0.6 * lowest * (np.array(horizons) / horizons[0]) ** power}
        title, shown = TITLES.get(kind, "Unobservable"), series[kind] | controls[kind]
        panels.append(Panel(title, "Horizon T", horizons, shown, guides=guide))
    setup = (
        f"Exp3.G on {ARMS} arms, or 2 in apple tasting, over {runs} runs at each horizon. Losses "
        "are Bernoulli with mean 1/2, and either of two arms is better by a gap. On the weak "
        f"graphs, the arms that reveal a weakly observable one lose 1. {WORST_GAP}"
    )
    return Finding(CLAIM, setup, checks, panels)
