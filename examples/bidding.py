"""Bidding in first-price auctions, with a value for each impression.

python examples/bidding.py [FILE]

The value is a feature by itself: rivals bid more for what is worth more.
"""

import numpy as np
from sample_data import impressions

import graphbandits as gb

values, rival_bids = impressions()
bids = np.linspace(0, np.quantile(values, 0.99), 60).round(2)
agent = gb.Agent(gb.problems.Bid(bids), seed=0)

surplus = 0.0
for value, rival in zip(values, rival_bids):
    decision = agent.choose(value=value)
    if decision.arm >= rival:
        agent.update(decision, won=True)
        surplus += value - decision.arm
    else:
        agent.update(decision, won=False, rival=rival)

flat = max((values - bid)[bid >= rival_bids].sum() for bid in bids)
print(f"A surplus of {surplus:,.0f}; the best flat bid in hindsight earns {flat:,.0f}.")
