"""Advertising on a social graph: an offer shown to one user also draws her friends' responses.

python examples/social_advertising.py [EDGE_LIST]

Each round has an offer with three traits, and picks the user to show it to. A user's profile says
how she responds to each trait. Profiles are generated, and the learners must find them out.
"""

import sys

import numpy as np

import graphbandits as gb

if len(sys.argv) > 1:
    friends = gb.read_graph(sys.argv[1], directed=False, self_loops=True)
else:
    friends = gb.graphs.barabasi_albert(60, 3, seed=0)

rng = np.random.default_rng(0)
profiles = rng.normal(size=(3, 1)) + rng.normal(size=(3, len(friends)))
env = gb.envs.Contextual(profiles, friends, offsets=rng.normal(3, 0.5, len(friends)))

learners = [gb.Auto(), gb.LinUCB(), gb.ThompsonN(name="Thompson, without features")]
results = gb.compare(learners, env, horizon=3000, runs=5)
print(results)
