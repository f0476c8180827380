"""Treatment allocation: a dose for each patient, who then shows if it was too low or too high.

python examples/treatment.py [FILE]

Not for clinical use.
"""

import numpy as np
from sample_data import patients

import graphbandits as gb

features, weekly_dose = patients()
doses = ["low", "medium", "high"]
needed = np.digitize(weekly_dose, [21, 49.001])

agent = gb.Agent(gb.problems.Dose(doses), features=list(features), seed=0)
right = 0
for patient, need in zip(features.to_dict("records"), needed):
    decision = agent.choose(patient)
    given = doses.index(decision.arm)
    agent.update(decision, response="right" if given == need else "low" if given < need else "high")
    right += given == need

share, usual = right / len(needed), np.bincount(needed).max() / len(needed)
print(f"The right dose for {share:.0%} of patients; the best single dose suits {usual:.0%}.")
print(agent.explain())
