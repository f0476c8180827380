"""Labels and results that the tests of reports share."""

import functools

import numpy as np

import graphbandits as gb

LABELS = [
    "</script><script>document.title = 'ran'</script>",
    "<img src=x onerror=\"document.title = 'ran'\">",
    "' onfocus='document.title = 1",
    "$a_{b$ {{ 7 * 7 }} &amp; \\",
    "W" * 300,
    "_a name of many words that goes on and on, well past the width of any legend",
]


@functools.cache
def two_learners():
    env = gb.envs.Bernoulli([0.6, 0.3, 0.5], gb.graphs.ordered(3).with_arms(list("abc")))
    return gb.compare([gb.Uniform(), gb.Exp3()], env, 2000, runs=8, workers=1)


@functools.cache
def fifteen_learners():
    names = [*LABELS, *map(str, range(9))]
    learners = [gb.Exp3(rate=0.01 * n, name=name) for n, name in enumerate(names, 1)]
    env = gb.envs.Bernoulli(np.linspace(0.2, 0.7, 6), gb.graphs.ordered(6).with_arms(LABELS))
    return gb.compare(learners, env, 200, runs=1000, workers=1)
