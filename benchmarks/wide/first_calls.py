"""A learner's first call in a fresh process with nothing compiled, and then in a second process.

It also counts the loops that LLVM vectorised in the learner's `choose` and `update`.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import scenes
from timing import print_header, print_row

PROGRAM = """
import re, sys, time, warnings
import numpy as np, scenes
import graphbandits as gb
from graphbandits._jit.calls import _entries

name, interface, seed = sys.argv[1:]
rows = {name: rest for name, *rest in scenes.every_learner()}
new_learner, new_scene = rows.get(name) or (lambda _: gb.Auto(), scenes.PROBLEMS[name.split()[-1]])
scene, learner = new_scene(30, np.random.default_rng(int(seed))), new_learner(30)
start = time.perf_counter()
if interface == "compare":
    gb.compare(learner, scene.env, 10, 1)
else:
    agent = scene.agent(learner, 10)
    decision = agent.choose(None if scene.contexts is None else scene.contexts[0])
    agent.update(decision, **scene.outcome(decision, 0))
print(time.perf_counter() - start)
warnings.simplefilter("ignore")  # Code from the cache cannot be inspected.
own = [entry for (step, _), entry in _entries.items() if step.__name__ in ("choose", "update")]
code = "".join(text for entry in own for text in entry.owner.inspect_llvm().values())
print(len(re.findall(r"^vector.body[^ ]*:", code, re.M)))
"""


def seconds_and_loops(cache, *arguments):
    command, environment = [sys.executable, "-c", PROGRAM], {**os.environ, "NUMBA_CACHE_DIR": cache}
    folder = Path(__file__).parent
    printed = subprocess.check_output([*command, *arguments], env=environment, cwd=folder)
    return list(map(float, printed.split()))


def main(seed, only):
    print_header("", "`compare`, s", "Again, s", "`Agent`, s", "Vectorised loops")
    names = [name for name, *_ in scenes.every_learner()]
    names += [f"Auto on {name}" for name in ("Stock", "Price", "Recommend", "Influence", "Route")]
    for name in filter(re.compile(only).search, names):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            calls = (one, "compare"), (one, "compare"), (other, "Agent")
            found = [
                seconds_and_loops(cache, name, interface, str(seed)) for cache, interface in calls
            ]
        print_row(f"`{name}`", *(f"{seconds:.1f}" for seconds, _ in found), f"{found[0][1]:.0f}")
