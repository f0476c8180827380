"""Each optimisation does what it claims, and the same plays come without it."""

import json

import pytest
from helpers import run_python

from graphbandits._jit.options import OPTIMISATIONS

PLAYS = """
import graphbandits as gb
env = gb.envs.Bernoulli([0.1 * (n % 7) for n in range(17)], gb.graphs.cliques([8, 9]))
print(gb.compare(gb.UCBN(), env, 200, runs=2).regret[0, :, -1].round(9).tolist())
"""
# Each line prints whether one optimisation is at work.
PROBES = """
import json, os, pathlib, typing, numba, numpy as np
from graphbandits._jit import _fragments, _records, options, vectors
from graphbandits._jit.compile import kernel
from graphbandits.core.rng import Rng
from graphbandits.core.search import smallest

def fails(function, error):
    inner = kernel(function)
    try: numba.njit(lambda values, place: inner(values, place))(np.zeros(3), -1)
    except error: return True
    return False

fragment = _fragments.Fragment(lambda number: number, options.FAST, is_ours=True)
library = fragment._compiled((numba.int64,), False).library
search = numba.njit(lambda values: smallest(values))
search(np.zeros(40))
print(json.dumps({
    "cache": any(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc")),
    "fragments": isinstance(library, _fragments._Unfinished),
    "indexing": fails(lambda values, place: values[place], IndexError),
    "records": isinstance(_records.numba_type((Rng, ((int,),), None)), _records.InPlace),
    "uncounted": fails(lambda values, place: np.zeros(3)[0], Exception),
    "vectors": "fcmp olt <8 x double>" in search.inspect_llvm(search.signatures[0]),
}))
"""


@pytest.fixture(scope="module")
def usual_plays():
    return run_python(PLAYS).strip()


@pytest.mark.parametrize("off", ["", *OPTIMISATIONS])
def test_each_can_be_switched_off_alone(off, usual_plays, tmp_path):
    printed = run_python(PLAYS + PROBES, GRAPHBANDITS_JIT_OFF=off, NUMBA_CACHE_DIR=str(tmp_path))
    plays, probes = printed.splitlines()
    assert plays == usual_plays
    assert json.loads(probes) == {name: name != off for name in OPTIMISATIONS}


def test_everything_runs_as_python_for_debugging(usual_plays):
    live = """
agent = gb.Agent(gb.problems.Stock(range(9), 5, 3), seed=0)
agent.update(agent.choose(), sold=0)
print(agent.counts["outcomes"], gb.graphs.erdos_renyi(12, 0.3, seed=0).independence_number())
"""
    compiled = run_python(PLAYS + live)
    assert compiled.startswith(usual_plays)
    assert run_python(PLAYS + live, NUMBA_DISABLE_JIT="1") == compiled


def test_another_librarys_tuples_compile_as_they_do_without_us():
    theirs = """
import typing, numba
class Pair(typing.NamedTuple):
    first: float
    second: float
    def total(self): return self.first + self.second
def unpack(pair):
    first, second = pair
    return first + second + pair[-1]
print(numba.njit(unpack)(Pair(1.0, 2.0)))
try: numba.njit(lambda pair: pair.total())(Pair(1.0, 2.0))
except numba.TypingError: print("no methods")
"""
    assert run_python(PLAYS + theirs).endswith("5.0\nno methods\n")
