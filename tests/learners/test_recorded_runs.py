"""Seeded runs give the recorded numbers in the build that ships, which checks no bounds."""

import json
from pathlib import Path

import pytest
from helpers import LEARNER_CLASSES, run_python

TESTS = Path(__file__).parents[1]
RECORDED = json.loads((TESTS / "data" / "recorded_regrets.json").read_text())
"""What `every_learner.regrets()` gave. Record again only a learner that is meant to change."""
PLAY = f"""
import json, sys
sys.path.append({str(TESTS / "support")!r})
import every_learner
print(json.dumps(every_learner.regrets()))
"""


def test_every_learner_is_recorded():
    assert {name.split()[0] for name in RECORDED} == {kind.__name__ for kind in LEARNER_CLASSES}


def test_every_learner_plays_as_recorded_without_bounds_checks(monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK")
    found = json.loads(run_python(PLAY))
    assert found == {name: pytest.approx(regrets) for name, regrets in RECORDED.items()}
