"""Spam filtering as apple tasting: mail that is blocked is never labelled.

python examples/spam_apple_tasting.py [FILE]
"""

import numpy as np
from sample_data import emails

import graphbandits as gb

features, is_spam = emails()
graph = gb.graphs.apple_tasting().with_arms(["deliver", "block"])
mistakes = np.column_stack([is_spam, ~is_spam])

env = gb.envs.Table(mistakes, graph, contexts=features)
learners = [gb.Auto(), gb.SquareCBG(), gb.Fixed("deliver", name="Deliver all")]
results = gb.compare(learners, env, runs=5, against="best_each_round")
print(results)
