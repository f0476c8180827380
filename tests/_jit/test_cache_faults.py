"""No fault in the cache, and no fork while it is filled, stops the product."""

import pytest
from helpers import run_python

DRAW = "import graphbandits as gb; print(gb.graphs.erdos_renyi(30, 0.3, seed=1).edge_count)"


def draw(folder, before=""):
    return run_python(before + DRAW, NUMBA_CACHE_DIR=str(folder))


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:-999] + bytes(999)])
def test_a_damaged_file_is_compiled_again(damage, tmp_path):
    expected = draw(tmp_path)
    damaged = {path: damage(path.read_bytes()) for path in tmp_path.rglob("*.nbc")}
    for path, content in damaged.items():
        path.write_bytes(content)
    assert draw(tmp_path) == expected
    assert damaged
    assert all(path.read_bytes() != content for path, content in damaged.items())


def test_a_full_disk_leaves_no_file(tmp_path):
    full = (
        "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN); "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "
    )
    assert draw(tmp_path, "import sys; sys.dont_write_bytecode = True; " + full) == run_python(DRAW)
    assert list(tmp_path.rglob("*.nbc")) == []


def test_the_files_of_other_versions_are_removed(tmp_path):
    draw(tmp_path)
    current = sorted(tmp_path.rglob("*.nbc"))
    for path in current:
        path.rename(path.with_name(f"old-{path.name}"))
    draw(tmp_path)
    assert sorted(tmp_path.rglob("*.nbc")) == current != []


def test_a_child_that_is_forked_during_a_compilation_can_compile(tmp_path):
    script = """
import os, signal, threading, time, graphbandits as gb
threading.Thread(target=gb.Agent, args=(gb.graphs.bandit(2), gb.Uniform())).start()
time.sleep(2)
if not os.fork():
    signal.alarm(200)
    gb.graphs.erdos_renyi(30, 0.3, seed=1)
    os._exit(0)
print(os.wait()[1])
"""
    assert run_python(script, NUMBA_CACHE_DIR=str(tmp_path)) == "0\n"
