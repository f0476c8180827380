"""A replay of recommendations, influence or routes, as text and as a figure."""

import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def standings_text(found: dict[str, Any]) -> str:
    from pandas import DataFrame

    learners, lead = sorted(found["learners"], key=lambda each: each["regret"]), found["lead"]
    form = ",.0f" if learners[0]["regret"] >= 100 else ",.2f"
    columns = {
        f"Mean {found['payoff']}": [f"{each['per_round']:,.2f}" for each in learners],
        "Regret": [f"{each['regret']:{form}}" for each in learners],
    }
    if lead["low"] is not None:
        ends = [f"{each['low']:{form}} to {each['high']:{form}}" for each in learners]
        columns["95% interval"] = ends
    table = DataFrame(columns, [each["learner"] for each in learners]).to_string(col_space=10)
    verdict = (
        f"{lead['of']} won, with {lead['regret']:{form}} less regret than {lead['over']}."
        if lead["low"] is not None and lead["low"] > 0
        else f"{lead['of']} had the least regret, but is not clearly ahead of {lead['over']}."
    )
    size = f"Rounds: {found['rounds']:,}. Runs: {found['runs']:,}."
    return "\n\n".join([textwrap.fill(" ".join([*found["remarks"], size]), 88), table, verdict])


def standings_figure(found: dict[str, Any], curves: "DataFrame") -> "Figure":
    from matplotlib.figure import Figure

    from graphbandits.report.curves import draw_bands

    ax = (figure := Figure(figsize=(7, 4), layout="constrained")).subplots()
    draw_bands(curves, ax)
    payoff = f"{'modelled' if found.get('modelled') else 'simulated'} {found['payoff']}"
    payoff = found["payoff"] if found.get("recorded") else payoff
    ax.set(xlabel="Round", ylabel=f"Total {payoff} lost (lower is better)")
    return figure
