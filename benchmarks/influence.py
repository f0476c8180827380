"""Revealing bandits on public and generated networks: python benchmarks/influence.py DATA"""

import re
import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse import block_array, coo_array, triu
from timing import print_header, print_row

import graphbandits as gb

RUNS, SEED = 100, 7


def attachment(nodes, links):
    upper = triu(gb.graphs.barabasi_albert(nodes, links, SEED).to_matrix(), 1)
    return upper + upper.T


def broadcasters(nodes):
    """Out-degrees are heavy-tailed, and edges lead to the nodes with the fewest of their own."""
    rng = np.random.default_rng(SEED)
    degrees = np.sort(np.minimum(2 * rng.pareto(1.3, nodes) + 1, nodes // 4)).astype(int)
    appeal = 1 / np.arange(1, nodes + 1)
    targets = [rng.choice(nodes, each, False, appeal / appeal.sum()) for each in degrees]
    ends = np.repeat(np.arange(nodes), degrees), np.concatenate(targets)
    return coo_array((np.ones(degrees.sum()), ends), (nodes, nodes))


def with_stranger(network):
    """One more node, which reaches half of the others and which nothing reaches."""
    nodes = network.shape[0]
    reaches = coo_array([np.arange(nodes) % 2])
    return block_array([[network, coo_array((nodes, 1))], [reaches, coo_array((1, 1))]])


def cases(folder):
    def read(name, directed=False):
        return gb.read_graph(Path(folder) / "social" / name, None, directed, False)

    facebook, enron = read("facebook_combined.txt"), read("email-Enron.txt.gz")
    return [
        ("Barabási–Albert", attachment(1000, 10), 0.8, 1200),
        ("Facebook", facebook, 0.8, 5000),
        ("Enron", enron, 0.8, 50_000),
        ("Gnutella, both ways", read("p2p-Gnutella08.txt"), 0.8, 12_000),
        ("Gnutella, directed", read("p2p-Gnutella08.txt", True), 0.8, 12_000),
        ("Eu-core, directed", read("email-Eu-core.txt", True), 0.8, 5000),
        ("Barabási–Albert, old to new", triu(attachment(1000, 10)), 0.8, 5000),
        ("Broadcasters", broadcasters(2000), 0.8, 2000),
        ("Broadcasters", broadcasters(2000), 0.8, 50_000),
        ("Broadcasters", broadcasters(2000), 0.1, 10_000),
        ("Barabási–Albert", attachment(1000, 10), 0.8, 10_000),
        ("Barabási–Albert", attachment(1000, 10), 0.8, 50_000),
        ("Facebook", facebook, 0.8, 20_000),
        ("Barabási–Albert, larger", attachment(20_000, 3), 0.3, 10_000),
        ("Enron", enron, 0.05, 20_000),
        ("Barabási–Albert and a stranger", with_stranger(attachment(1000, 10)), 0.8, 20_000),
    ]


def nodes_kept(env, network, p, rounds):
    """BARE's mean, with the reactions drawn here."""
    edges, rng, kept = gb.Graph(network, self_loops=False).edges, np.random.default_rng(SEED), []
    for seed in range(RUNS):
        agent = gb.Agent(env.problem, gb.BARE(), horizon=rounds, seed=seed)
        while not (said := re.search(r"kept the ([\d,]+)", agent.explain())):
            decision = agent.choose()
            followers = edges.reveals(decision.arm)
            agent.update(decision, reached=followers[rng.random(len(followers)) < p].tolist())
        kept.append(int(said[1].replace(",", "")))
    return f"{np.mean(kept):,.0f}"


def main(folder):
    learners = [gb.GraphMOSS(), gb.BARE(), gb.Auto()]
    print_header("Network", "p", "Rounds", "Kept", "GraphMOSS", "BARE", "Auto", "Auto, no horizon")
    for place, (name, network, p, rounds) in enumerate(cases(folder)):
        network = network.to_matrix() if isinstance(network, gb.Graph) else network
        env = gb.envs.Influence(network, p)
        rows = [
            row
            for group, told in ((learners, True), (gb.Auto(), False))
            for row in gb.compare(group, env, rounds, RUNS, SEED, 1, tell_horizon=told)
            .summary()
            .itertuples()
        ]
        cells = [f"{r.regret / 1e3:,.1f} ± {(r.high - r.regret) / 1e3:,.1f}" for r in rows]
        kept = nodes_kept(env, network, p, rounds) if place < 4 else ""
        print_row(name, p, f"{rounds:,}", kept, *cells)
        if (name, rounds) == ("Enron", 50_000):
            enron = env
    for learner in learners:
        start = time.process_time()
        gb.compare(learner, enron, 50_000, runs=1, workers=1)
        print(f"{learner.label}: 50,000 rounds on Enron in {time.process_time() - start:.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
