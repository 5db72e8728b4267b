"""The Bradley-Terry model with Firth's bias reduction. Ratings are logits, and agent 0 is at 0."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_TOLERANCE = 1e-5  # logits
_MOST_STEPS = 200
_MOST_HALVINGS = 30
_MOST_SKEW = 0.95  # at 1, an end of the interval would be infinite
_TINY = 1e-12


class Scores(NamedTuple):
    """Each pair's observations, which lie in [0, 1] and are `a`'s. Every shape is (pairs,)."""

    a: Integers
    b: Integers
    sizes: Floats  # how many observations count as evidence
    means: Floats
    squares: Floats  # the mean of their squares


class Rounds(NamedTuple):
    """The observations one by one, if they are rounds. Every shape is (observations,)."""

    pairs: Integers  # rows of `Scores`
    numbers: Integers  # from 0; rounds with the same number share an opening
    scores: Floats


def estimate(scores: Scores, agents: int, rounds: Rounds | None) -> Floats:
    """Each agent's rating and the ends of its 95% interval, with shape (agents, 3).

    The pairs must link all the agents.
    """
    dispersion = 1 if rounds is None else 1 / 2  # a round is the mean of two games
    model = _fit(_Model(scores, np.zeros(agents), dispersion))
    if rounds is not None:
        # The bias grows with the variance, so the prior must grow with the luck that pairs share.
        shared = (model.residuals_by_round(rounds) ** 2).sum()
        if (ratio := shared / max(2 * model.squared_residuals().sum(), _TINY)) > 1:
            model = _fit(_Model(scores, model.logits, dispersion * ratio))
    offsets = np.zeros((agents, 3))
    offsets[1:, 1], offsets[1:, 2] = _interval_offsets(model, rounds)
    return model.logits[:, None] + offsets


def fitted(scores: Scores, agents: int, prior: float = 1) -> tuple[Floats, Floats]:
    """Each pair's expected score, and its leverage. The pairs must link all the agents."""
    model = _fit(_Model(scores, np.zeros(agents), prior))
    return model.expected, model.padding() / prior


def covariance(scores: Scores, logits: Floats) -> Floats:
    """Of fitted ratings, with shape (agents, agents). It takes the pairs to be independent."""
    model = _Model(scores, logits, 1)
    padding = model.padding()
    influence = _inverse(model.laplacian((scores.sizes + padding) * model.variances))
    squares = model.squared_residuals() + padding * (0.5 - model.variances)
    found: Floats = influence @ model.laplacian(squares) @ influence
    return found


class _Model:
    """What a set of ratings implies. `dispersion` is an observation's variance over a game's."""

    def __init__(self, scores: Scores, logits: Floats, dispersion: float) -> None:
        from scipy.special import expit

        self.scores, self.logits, self.dispersion = scores, logits, dispersion
        self.gaps: Floats = logits[scores.a] - logits[scores.b]
        self.expected: Floats = expit(self.gaps)
        self.variances: Floats = self.expected * expit(-self.gaps)
        self.information = self.laplacian(scores.sizes * self.variances)

    def matrix(self, by_pair: Floats) -> Floats:
        agents = len(self.logits)
        cells = np.bincount(self.scores.a * agents + self.scores.b, by_pair, agents**2)
        return np.asarray(cells, float).reshape(agents, agents)

    def laplacian(self, weights: Floats) -> Floats:
        """The matrix whose quadratic form is the weighted sum of the pairs' squared gaps."""
        matrix = self.matrix(-weights)
        matrix += matrix.T
        np.fill_diagonal(matrix, -matrix.sum(1))
        return matrix

    def penalised_likelihood(self) -> float:
        """The log-likelihood, plus the log of Jeffreys's prior."""
        likelihoods = self.scores.means * self.gaps - np.logaddexp(0, self.gaps)
        prior = np.linalg.slogdet(self.information[1:, 1:])[1] / 2
        return float(self.scores.sizes @ likelihoods + self.dispersion * prior)

    def padding(self) -> Floats:
        """The imaginary observations, half of them won, to which the prior amounts for each pair.

        They follow its leverage: how far the pair alone decides its own gap, from 0 to 1.
        """
        a, b, inverse = self.scores.a, self.scores.b, _inverse(self.information)
        gap_variances = inverse[a, a] + inverse[b, b] - 2 * inverse[a, b]
        leverages: Floats = self.scores.sizes * self.variances * gap_variances
        return self.dispersion * leverages

    def squared_residuals(self) -> Floats:
        _, _, sizes, means, squares = self.scores
        return sizes * (squares - 2 * means * self.expected + self.expected**2)

    def residuals_by_round(self, rounds: Rounds) -> Floats:
        """Each agent's scores above those expected, with shape (rounds, agents)."""
        pairs, scores = rounds.pairs, self.scores
        shares = scores.sizes / np.bincount(pairs)  # under 1 where repeats do not count
        residuals = np.sqrt(shares)[pairs] * (rounds.scores - self.expected[pairs])
        sums = np.zeros((rounds.numbers.max() + 1, len(self.logits)))
        np.add.at(sums, (rounds.numbers, scores.a[pairs]), residuals)
        np.subtract.at(sums, (rounds.numbers, scores.b[pairs]), residuals)
        return sums


def _fit(model: _Model) -> _Model:
    """Newton's method from the given ratings. SciPy's would need the prior's whole Hessian."""
    scores, height = model.scores, model.penalised_likelihood()
    for _ in range(_MOST_STEPS):
        padding = model.padding()
        surplus = model.matrix(
            scores.sizes * (scores.means - model.expected) + padding * (0.5 - model.expected)
        )
        curvature = model.laplacian((scores.sizes + padding) * model.variances)
        step = _inverse(curvature) @ (surplus.sum(1) - surplus.sum(0))
        if np.abs(step).max() < _TOLERANCE:
            break
        for halvings in range(_MOST_HALVINGS):
            trial = _Model(scores, model.logits + step / 2**halvings, model.dispersion)
            if (reached := trial.penalised_likelihood()) > height:
                model, height = trial, reached
                break
        else:
            break  # rounding hides any further gain
    return model


def _interval_offsets(model: _Model, rounds: Rounds | None) -> tuple[Floats, Floats]:
    """From each rating but agent 0's to the ends of its interval."""
    from scipy.special import stdtrit

    padding = model.padding()
    weights = (model.scores.sizes + padding) * model.variances
    influence = _inverse(model.laplacian(weights))[1:]  # of each agent's points on each rating

    def sandwich(squared_residuals: Floats) -> Floats:
        variances: Floats = (influence @ model.laplacian(squared_residuals) * influence).sum(1)
        return variances

    # The variance is taken as found, so draws narrow an interval as far as they really do.
    observed = sandwich(model.squared_residuals())
    padded = sandwich(padding * (0.5 - model.variances))
    freedom = np.full(len(influence), np.inf)
    if rounds is not None:
        # The fit uses up one round's worth of residuals, so the estimate by pairs stands in for it.
        count = model.scores.sizes.max()
        by_round = ((model.residuals_by_round(rounds) @ influence.T) ** 2).sum(0)
        observed = np.maximum(by_round + observed / count, observed)
        freedom = count * (1 + padded / observed.clip(_TINY)) ** 2  # Satterthwaite's
    reach = stdtrit(freedom, 0.975) * np.sqrt(observed + padded)

    # A lopsided score bounds a gap better from below than from above. The likelihood's third
    # derivative says by how much, and gives the scale on which the likelihood is symmetric.
    cubic = model.matrix(weights * (1 - 2 * model.expected))
    cubic -= cubic.T
    third = influence**3 @ cubic.sum(1) - 3 * (influence**2 @ cubic * influence).sum(1)
    skew = (reach * third / (3 * influence.diagonal(1) ** 2)).clip(-_MOST_SKEW, _MOST_SKEW)
    skew[np.abs(skew) < _TINY] = _TINY
    return reach * np.log1p(-skew) / skew, reach * np.log1p(skew) / skew


def _inverse(laplacian: Floats) -> Floats:
    """With agent 0 held still, so its row and column are zero."""
    inverse = np.zeros_like(laplacian)
    inverse[1:, 1:] = np.linalg.inv(laplacian[1:, 1:])
    return inverse
