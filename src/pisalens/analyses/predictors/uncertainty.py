"""Standard errors for what is measured on held-out students.

Replicate weights vary who is scored, but not who is trained on, and every student is both. What
that adds differs from one kind of result to another, so each has its own allowance: a factor on
the sampling variance. `benchmarks/calibration.py` checks them.
"""

from dataclasses import dataclass, replace

from pisalens.design.estimate import Estimate, mean_of_runs
from pisalens.design.pooling import Floats, Replication

PERMUTATION_ALLOWANCE = 4
"""A sample in which a variable predicts well also teaches the model to lean on it, so a chance
strength counts twice. That makes the variance up to 4 times that of the replicates."""
TUNING_ALLOWANCE, SCORE_TUNING_ALLOWANCE = 1.3, 1.15
"""A further factor for a model's metrics, which jump when the grid search picks otherwise. They
jump less for the score, which has no threshold for students to cross."""
HALF_SETTLED = 5
"""A gain of this many standard errors gets an allowance of 1.5, midway between its limits."""
SCORE_HALF_SETTLED = 2
"""Permuting for the score gets up to twice the allowance for a weak variable, whose error looks
smallest just where chance hid its part."""


@dataclass(frozen=True)
class Uncertainty:
    """Makes one country's estimates from draws shaped (plausible values, weights)."""

    country: str
    replication: Replication
    from_runs: bool
    """Whether to use the paper's t interval over the runs, which leaves out sampling error."""
    is_score: bool = False

    def estimate(self, draws: Floats, allowance: float) -> Estimate:
        if self.from_runs:
            return mean_of_runs(draws[:, 0], self.country)
        # The mean over plausible values is what varies from sample to sample. Most of their
        # spread is students who cross the threshold by chance, which the mean evens out.
        mean = draws.mean(axis=0, keepdims=True)
        return Estimate(
            {replace(self.replication, factor=self.replication.factor * allowance): mean}
        )

    def of_permutation(self, draws: Floats) -> Estimate:
        if self.is_score:
            weakness = self.allowance_for_gain(draws, SCORE_HALF_SETTLED)
            return self.estimate(draws, PERMUTATION_ALLOWANCE * weakness)
        return self.estimate(draws, PERMUTATION_ALLOWANCE)

    def of_gain(self, draws: Floats) -> Estimate:
        """Estimate by how much one fitted model beats another."""
        return self.estimate(draws, self.allowance_for_gain(draws))

    def allowance_for_gain(self, draws: Floats, half_settled: float = HALF_SETTLED) -> float:
        """Give the allowance for what a model gains over chance, or over another fitted model.

        Where there is nothing to learn, two students who are alike by chance each help to predict
        the other, which doubles the variance. The clearer the gain, the less that matters.
        """
        gain, se = self.estimate(draws, 1).pooled
        clarity = abs(gain) / se if se > 0 else 0
        return 1 + 1 / (1 + (clarity / half_settled) ** 2)
