"""Proved bounds on expected regret, with their constants, for losses in [0, 1].

Each is worked out from the rates that the learner really runs with. docs/bounds.md has the
formulas and where they come from.
"""
