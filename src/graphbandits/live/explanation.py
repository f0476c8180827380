"""One decision in words."""

from graphbandits.live.records import PendingDecision


def decision_in_words(decision: PendingDecision) -> str:
    """From what was noted when it was made, so later outcomes do not change it."""
    spec = decision.request.spec
    if decision.request.is_history:
        return f"Decision {decision.id} is a row of history, which was decided without the agent."
    why = {
        None: "",
        True: ", to learn more than the best guess would show",
        False: ", which looked best",
    }
    lines = [f"Decision {decision.id} was {decision.arm!r}{why[decision.explored]}."]
    if decision.report is not None and spec.censored_problem:
        lines.append(f"It {spec.censored_problem.forecast_in_words(decision.forecast)}.")
        if effects := spec.learner.effects(spec.setting, decision.report):
            lines += ["What moved that forecast:", *(f"  {effect}" for effect in effects)]
    return "\n".join(lines)
