"""When to leave an action that shows nothing, such as stocking nothing or declining."""

from graphbandits._jit.compile import kernel


@kernel
def is_look_due(cost: float, gain: float, waited: float, settled: float) -> bool:
    """Whether waiting has now lost as much, on average, as a look would `cost`.

    If things have changed for the better, each round loses `gain`. After they have stood for
    `settled` rounds, a change is expected about once in as many again. So the rounds `waited`
    since the last look have lost gain × waited² / (2 × settled).
    """
    return gain * waited * waited > 2.0 * cost * (settled + 1.0)
