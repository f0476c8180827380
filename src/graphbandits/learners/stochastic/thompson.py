import inspect
import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.moments import Moments, new_moments
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.rng import gamma_terms
from graphbandits.core.search import UNSEEN
from graphbandits.core.validation import one_of
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.stochastic.noise import Noise, known_noise, with_known_noise


@dataclass(frozen=True)
class ThompsonN(Learner):
    """TS-N (Tossou, Dimitrakakis and Dubhashi 2017): Thompson sampling on every revealed arm.

    It draws each arm's mean loss from its posterior and plays the lowest. It needs neither the
    graph nor the horizon. The `posterior` is one of:

    - "beta": Beta(1 + s, 1 + n − s) after n observations with total loss s. A loss l between 0
      and 1 counts as 1 with probability l (Agrawal and Goyal 2012). For independent losses on
      undirected graphs, regret is proved to be √(α T) up to logarithms (Lykouris, Tardos and
      Wali 2020).
    - "gaussian": unknown mean and variance with the prior 1/σ, so the mean is
      m + √(S / (n (n − 1))) × Student's t with n − 1 degrees of freedom, for a sample mean m and
      sum of squared deviations S. Each arm is first seen twice. It needs no loss range, and suits
      noise that is small against the range. No bound is claimed: an arm whose first losses are
      equal and high is never tried again, so do not use it on 0/1 losses.
    - None: "beta", unless variances are known, from `weights="precision"` or from `loss_sd`. An
      observation then has the variance v = s² + 1/w, as in `UCBN`, and the posterior under a flat
      prior is normal, with variance 1/Σ (1/v), about the mean weighted by 1/v. Each arm is first
      seen once. With `loss_sd` it needs no range. Its regret is only measured.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.ThompsonN(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    posterior: Literal["beta", "gaussian"] | None = None
    loss_sd: float | None = None

    needs = Needs(self_loops=True, weights=("probability",))

    def __post_init__(self) -> None:
        if self.posterior is None:
            needs = with_known_noise(self.needs, self.loss_sd)
        else:
            one_of("posterior", self.posterior, ("beta", "gaussian"))
            if self.loss_sd is not None:
                raise ValueError("loss_sd gives a posterior of its own: leave out posterior")
            needs = replace(self.needs, loss_range=self.posterior == "beta")
        object.__setattr__(self, "needs", needs)

    def start(self, setting: Setting) -> "BetaState | StudentState | NormalState":
        if self.posterior == "gaussian":
            return StudentState(new_moments(setting.arms), zeros(setting.arms))
        if self.posterior is None and (noise := known_noise(setting, self.loss_sd)):
            precisions, means, spreads, draws = (zeros(setting.arms) for _ in range(4))
            return NormalState(noise, precisions, means, spreads, draws)
        terms = zeros((setting.arms, 2, 2))
        terms[:] = inspect.unwrap(gamma_terms)(1.0)  # As Python, which spares compiling it.
        return BetaState(zeros((setting.arms, 2)), terms, zeros(setting.arms))


@dataclass(frozen=True)
class Thompson(ThompsonN):
    """Thompson sampling (Thompson 1933): `ThompsonN` on the played arm's loss alone.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.bandit(3))
    >>> gb.trace(gb.Thompson(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = replace(ThompsonN.needs, side_observations=False)


class BetaState(NamedTuple):
    """A Beta(a, b) draw is G(a)/(G(a) + G(b)) for gamma draws G, so G(a)/G(b) ranks arms alike."""

    counts: Floats
    """For each arm, its noughts and its ones."""
    terms: Floats
    """The `gamma_terms` of 1 + each count."""
    draws: Floats

    def choose(self, turn: Turn) -> int:
        terms = self.terms
        for i in range(len(self.draws)):
            ones = turn.rng.gamma_from(terms[i, 1, 0], terms[i, 1, 1])
            self.draws[i] = ones / turn.rng.gamma_from(terms[i, 0, 0], terms[i, 0, 1])
        return turn.available.lowest(self.draws, turn.rng)[0]

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            arm, side = feedback.arms[n], int(feedback.rng.uniform() < feedback.losses[n])
            self.counts[arm, side] += 1.0
            offset, spread = gamma_terms(1.0 + self.counts[arm, side])
            self.terms[arm, side, 0], self.terms[arm, side, 1] = offset, spread


class StudentState(NamedTuple):
    """A run that samples each mean from Student's t, since the noise is unknown."""

    moments: Moments
    draws: Floats

    def choose(self, turn: Turn) -> int:
        counts, means, squares = self.moments.counts, self.moments.means, self.moments.squares
        for i in range(len(self.draws)):
            if counts[i] < 2.0:
                self.draws[i] = UNSEEN
            else:
                chi_square = 2.0 * turn.rng.gamma(0.5 * (counts[i] - 1.0))
                spread = math.sqrt(squares[i] / (counts[i] * chi_square))
                self.draws[i] = means[i] + spread * turn.rng.normal()
        return turn.available.lowest(self.draws, turn.rng)[0]

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.moments.add(feedback.arms[n], feedback.losses[n], 1.0)


class NormalState(NamedTuple):
    """A run that samples each mean from a normal, since the noise is known."""

    noise: Noise
    precisions: Floats
    means: Floats
    spreads: Floats
    draws: Floats

    def choose(self, turn: Turn) -> int:
        for i in range(len(self.draws)):
            if self.precisions[i] == 0.0:
                self.draws[i] = UNSEEN
            else:
                self.draws[i] = self.means[i] + self.spreads[i] * turn.rng.normal()
        return turn.available.lowest(self.draws, turn.rng)[0]

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            arm, precision = feedback.arms[n], self.noise.precision(feedback, n)
            self.precisions[arm] += precision
            share = precision / self.precisions[arm]
            self.means[arm] += share * (feedback.losses[n] - self.means[arm])
            self.spreads[arm] = 1.0 / math.sqrt(self.precisions[arm])
