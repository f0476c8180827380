"""The guide's problem, added to a copy of the package as one file and one export."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import graphbandits as gb

GUIDE = Path(__file__).parents[2] / "docs" / "contributing.md"


def test_one_file_and_one_export_give_a_problem_both_commands(tmp_path):
    package = tmp_path / "graphbandits"
    shutil.copytree(Path(gb.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    code = re.search(r'title="offer.py"\n(.*?)```', GUIDE.read_text("utf-8"), re.S)[1]
    (package / "problems" / "offer.py").write_text(code, "utf-8")
    with (package / "problems" / "__init__.py").open("a") as exports:
        exports.write('from graphbandits.problems.offer import Offer\n__all__ += ["Offer"]\n')

    def command(line):
        done = subprocess.run(
            [sys.executable, "-m", "graphbandits", *line.split()],
            cwd=tmp_path,
            env={**os.environ, "NUMBA_DISABLE_JIT": "1"},  # A copy would compile from scratch.
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "of each purchase" in command("replay offer --help")
    least = np.random.default_rng(0).choice([3, 4], 400)
    (tmp_path / "quotes.csv").write_text("least\n" + "\n".join(map(str, least)))
    found = json.loads(command("replay offer quotes.csv --worth 10 --uncut --runs 1 --json"))
    payoffs = {row["learner"]: row["payoff"] for row in found["learners"]}
    assert found["series"][0]["best_fixed"] == 4
    assert payoffs["Auto"] > 0.8 * max(payoffs.values()) > 0

    command("agent new buy.db offer --offers 1:9 --worth 10 --key order")
    assert "offer" in command("agent choose buy.db order=a")
    command("agent update buy.db order=a accepted=yes")
    command("agent show buy.db --export log.csv")
    header, row = (tmp_path / "log.csv").read_text("utf-8-sig").splitlines()
    assert dict(zip(header.split(","), row.split(",")))["accepted"] == "true"
