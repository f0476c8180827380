import math

import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, at_most, estimate, mean, ratio
from graphbandits.reproductions.job import ReproductionJob, needle

CLAIM = (
    "Each other arm is revealed with a probability r that the learner is not told. Exp3-Res does "
    "about as well as a learner that is told r, if r ≥ ln T/(2K − 2) (Kocák, Neu and Valko 2016). "
    "Below that threshold nothing is proved; we ask the same of it there."
)
ARMS = 50
CHANCES = (0, 0.02, 0.04, 0.08, 0.15, 0.3)
NAMES = ("Exp3-Res", "Exp3-SET, told r", "Exp3", "Uniform")
CAUTIOUS = (
    "The cause is the rate, and not the estimate of r. Exp3-Res's rate is at most √(ln K)/K, "
    "which is slow over so few rounds. Given the told learner's rate, it meets the rule. "
    "The paper's bound has a term in K² for this, so it is not contradicted."
)
# At r = 0 an arm played with probability p seems to lose 1 − (1 − p)^(K − 1) times its true mean.
STUCK = (ARMS - 1) * (1 - (1 - 0.3 / 0.5) ** (1 / (ARMS - 1)))
BIASED = (
    "This is the bias that the threshold guards against. Resampling stops after K − 1 steps, so "
    "with few side observations a rarely played arm looks better than it is. At r = 0 the poor "
    f"arms look as good as the best when they share {STUCK:.0%} of the plays, so regret is linear."
)


def run(job: ReproductionJob) -> Finding:
    short, long, many, few = job.size((500, 20_000, 200, 20), (200, 1000, 5, 3))
    graphs = [gb.graphs.changing_erdos_renyi(ARMS, r, "never") for r in CHANCES]
    walks = [gb.envs.RandomWalk(graph, 0.058) for graph in graphs]
    checks, panels, asides = [], [], {}
    for title, envs, horizon, runs in (
        ("random walks", walks, short, many),
        ("one good arm", [needle(graph, 0.2) for graph in graphs], long, few),
    ):
        played = [
            job.regrets(
                [gb.Exp3Res(), gb.Exp3SET(r=r), gb.Exp3(), gb.Uniform()], [env], horizon, runs
            )
            for r, env in zip(CHANCES, envs)
        ]
        res, told, _, uniform = means = mean(np.hstack(played))
        if envs is walks:
            traced = gb.trace(gb.Exp3SET(r=CHANCES[-1]), walks[-1], horizon, rounds=1)
            hasty = job.regrets([gb.Exp3Res(traced.rounds()["rate"][0])], walks[-1:], horizon, runs)
            alike = estimate(ratio(mean(hasty[0, 0]), told[-1]))
            asides[f"Exp3-Res at the told learner's rate / told, at r = {CHANCES[-1]}: {title}"] = (
                alike
            )
            causes = CAUTIOUS * (alike.high <= 1.25), ""
        else:
            asides["Exp3-Res's share of poor plays at r = 0"] = estimate(res[0] / (0.2 * horizon))
            causes = "", BIASED
        threshold = math.log(horizon) / (2 * ARMS - 2)
        above = np.array(CHANCES) >= threshold
        for side, where, why in zip(("above", "below"), (above, ~above), causes):
            quantity = f"Highest Exp3-Res / told, {side} the threshold: {title}"
            highest, control = (ratio(each, told)[where].max(axis=0) for each in (res, uniform))
            checks.append(at_most(quantity, 1.25, highest, control, why))
        heading = f"{title.capitalize()}, T = {horizon:,}"
        label = f"r (the threshold is {threshold:.3f})"
        panels.append(Panel(heading, label, CHANCES, dict(zip(NAMES, means)), log=""))
    setup = (
        f"K = {ARMS} arms. First, each arm's loss is a random walk with normal steps of deviation "
        f"0.058, clipped to [0, 1], over {many} runs of {short:,} rounds. Second, losses are "
        f"Bernoulli with mean 0.5, and 0.3 for one arm, over {few} runs of {long:,} rounds. The "
        "learner that is told r is also tuned to r and T."
    )
    return Finding(CLAIM, setup, checks, panels, asides=asides)
