import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import (
    Finding,
    Panel,
    at_most,
    between,
    estimate,
    mean,
    ratio,
)
from graphbandits.reproductions.job import ReproductionJob

CLAIM = (
    "Seeing who reacts lets BARE set most nodes aside, and so have clearly less regret than "
    "GraphMOSS when there are about as many rounds as nodes (Carpentier and Valko 2016)."
)
PUBLISHED_KEPT = {0.2: 529, 0.4: 230, 0.6: 161, 0.8: 134, 1: 133}
STEPS = (
    "The paper's network is another draw, and its exact widths are not known. BARE keeps the "
    "nodes with at least some small whole number of hits, so slightly other widths move the count "
    "in steps."
)
ONE_WAY = "BARE keeps the nodes most often reached, and here those need not reach the most."
LEARNERS = {
    "BARE": gb.BARE(),
    "GraphMOSS": gb.GraphMOSS(),
    "BARE, printed constants": gb.BARE(scale=1),
    "Uniform": gb.Uniform(),
}


def nodes_kept(env: gb.envs.Influence, horizon: int, seed: int, run: int) -> float:
    """All of them, if BARE is still exploring after a quarter of the rounds."""
    traced = gb.trace(gb.BARE(), env, horizon, seed, run, rounds=horizon // 4)
    return float(traced.rounds()["kept"].iloc[-1])


def run(job: ReproductionJob) -> Finding:
    nodes, runs, traced = job.size((1000, 100, 20), (200, 4, 2))
    network = job.network or gb.graphs.barabasi_albert(nodes, 10, job.seed)
    links, nodes = network.to_matrix().sign(), len(network)
    links.setdiag(0)
    horizon, env = round(1.2 * nodes), gb.envs.Influence(links, 0.8)
    results = gb.compare(
        LEARNERS.values(), env, horizon, runs, job.seed, job.workers, checkpoints=12, progress=False
    )
    means = mean(results.regret.swapaxes(1, 2))
    bare, _, printed, uniform = ratio(means[:, -1], means[1, -1])
    why = ONE_WAY if (links - links.T).count_nonzero() else ""
    checks = [at_most("BARE / GraphMOSS", 0.8, bare, uniform, why)]
    series = dict(zip(LEARNERS, means))
    panels = [Panel("p = 0.8", "Round", list(results.rounds), series, log="")]
    if job.network is None:
        envs = [gb.envs.Influence(links, p) for p in PUBLISHED_KEPT]
        counts = [[nodes_kept(e, horizon, job.seed, run) for run in range(traced)] for e in envs]
        kept = mean(np.array(counts))
        for (p, published), ours in zip(PUBLISHED_KEPT.items(), kept):
            quantity = f"Nodes kept / the published {published}, at p = {p}"
            checks.append(between(quantity, 2 / 3, 1.5, ours / published, nodes / published, STEPS))
        guide, chances = {"Published": list(PUBLISHED_KEPT.values())}, list(PUBLISHED_KEPT)
        panels.append(
            Panel("After exploring", "p", chances, {"BARE": kept}, "Nodes kept", guide, "")
        )
    source = "Your network" if job.network else "A Barabási–Albert network (m = 10)"
    setup = (
        f"{source} of {nodes:,} nodes, where each neighbour reacts with probability p = 0.8, over "
        f"{runs} runs of {horizon:,} rounds. GraphMOSS begins by trying each node twice, and never "
        "gets further. The paper multiplies BARE's confidence terms by 0.01 without saying which."
    )
    if job.network is None:
        setup += (
            " Our reading was chosen to come near the numbers of nodes that it kept, so "
            f"those checks are not independent. We count them in {traced} runs."
        )
    asides = {"BARE with the theorem's printed constants / GraphMOSS": estimate(printed)}
    return Finding(CLAIM, setup, checks, panels, asides=asides)
