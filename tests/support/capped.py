"""Trials that may crash or exhaust memory, each kind in a process of its own."""

import faulthandler
import os
import resource
import subprocess
import sys
import warnings
from pathlib import Path

MEMORY = 4 * 2**30
_LAST = Path("last-trial.txt")


def faults_from(module, folder):
    """What the module's function `faults` yields, in a process that works in the folder."""
    few_threads = dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"], "1"
    )
    child = subprocess.run(
        [sys.executable, __file__, module.__name__],
        cwd=folder,
        env={**os.environ, **few_threads, "MPLBACKEND": "agg"},  # Each thread reserves memory.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    last = (folder / _LAST).read_text() if (folder / _LAST).exists() else "nothing"
    assert child.returncode == 0, f"it died after starting {last}:\n{child.stderr[-3000:]}"
    assert last != "nothing"
    return child.stdout.splitlines()


def starting(label):
    """Note the trial, in case it crashes or hangs."""
    _LAST.write_text(ascii(label))
    faulthandler.dump_traceback_later(300, exit=True, file=sys.__stderr__)


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    faulthandler.enable()
    warnings.simplefilter("ignore")


if __name__ == "__main__":
    cap()
    for label, error in __import__(sys.argv[1]).faults():
        print(f"{label!a}: {error!a:.300}")
