"""One number with its uncertainty, in a form that keeps covariance through sums and differences."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import erfc, exp, inf, isfinite, log, nan, sqrt

from pisalens.design.pooling import Z95, Floats, Replication, pool


@dataclass(frozen=True)
class Analytic:
    """A part of an estimate whose variance comes from a formula, where draws do not serve."""

    sample: Hashable
    value: float
    variance: float
    degrees_of_freedom: float = inf


@dataclass(frozen=True)
class Summary:
    """The numbers in a row of a table of estimates. Each is NaN if it is unknown."""

    estimate: float = nan
    se: float = nan
    ci_low: float = nan
    ci_high: float = nan
    p_value: float = nan
    """Two-sided, against a true value of 0, or of 1 for a ratio."""


@dataclass(frozen=True)
class Estimate:
    parts: Mapping[Replication, Floats] = field(default_factory=dict)
    """Its draws in each independent sample, shaped (plausible values, weights)."""
    analytic: tuple[Analytic, ...] = ()
    is_ratio: bool = False
    """Whether it is tested against 1, with an interval that is symmetric in its logarithm."""

    @staticmethod
    def of_each(draws: Floats, replication: Replication) -> list["Estimate"]:
        """From draws shaped (estimates, PVs, weights), which are quicker to pool together."""
        values, variances = pool(draws, replication)
        estimates = [Estimate({replication: own}) for own in draws]
        for own, value, variance in zip(
            estimates, values.tolist(), variances.tolist(), strict=True
        ):
            vars(own)["pooled"] = value, sqrt(variance)
        return estimates

    @cached_property
    def pooled(self) -> tuple[float, float]:
        """The value and its standard error."""
        value = sum(part.value for part in self.analytic)
        variance = sum(part.variance for part in self.analytic)
        for replication, draws in self.parts.items():
            own_value, own_variance = pool(draws, replication)
            value, variance = value + float(own_value), variance + float(own_variance)
        return value, sqrt(variance) if self._has_known_covariance else nan

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's. The variance of draws counts as known, so alone they give infinity."""
        spread = sum(part.variance**2 / part.degrees_of_freedom for part in self.analytic)
        return self.pooled[1] ** 4 / spread if spread else inf

    @cached_property
    def summary(self) -> Summary:
        value, se = (number if isfinite(number) else nan for number in self.pooled)
        if self.is_ratio and value > 0:
            logged = Estimate(analytic=(Analytic(None, log(value), (se / value) ** 2),)).summary
            low, high = (exp(min(end, 700)) for end in (logged.ci_low, logged.ci_high))
            return Summary(value, se, low, high, logged.p_value)
        ratio = abs(value) / se if se else inf * abs(value)
        critical, p_value = Z95, erfc(ratio / sqrt(2))
        if isfinite(degrees := self.degrees_of_freedom):
            from scipy.special import stdtr, stdtrit

            critical, p_value = float(stdtrit(degrees, 0.975)), 2 * float(stdtr(degrees, -ratio))
        return Summary(value, se, value - critical * se, value + critical * se, p_value)

    @property
    def samples(self) -> list[Hashable]:
        return [*(own.sample for own in self.parts), *(own.sample for own in self.analytic)]

    def __add__(self, other: "Estimate") -> "Estimate":
        return _total([self, other])

    def __mul__(self, scale: float) -> "Estimate":
        return Estimate(
            {replication: draws * scale for replication, draws in self.parts.items()},
            tuple(
                replace(part, value=part.value * scale, variance=part.variance * scale**2)
                for part in self.analytic
            ),
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    @property
    def _has_known_covariance(self) -> bool:
        """Only draws tell how two numbers from one sample vary together."""
        counts = Counter(self.samples if self.analytic else ())
        return all(counts[part.sample] == 1 for part in self.analytic)


def from_variances(
    values: Floats, variances: Floats, sample: Hashable, degrees_of_freedom: float = inf
) -> Estimate:
    """Rubin's rules on each plausible value's estimate and its analytic sampling variance."""
    count = len(values)
    between = float(values.var(ddof=1)) if count > 1 else 0.0
    variance = float(variances.mean()) + (1 + 1 / count) * between
    return Estimate(
        analytic=(Analytic(sample, float(values.mean()), variance, degrees_of_freedom),)
    )


def mean_of_runs(values: Floats, sample: Hashable) -> Estimate:
    """The mean of some runs, with a t interval from their spread. One run gives no interval."""
    count = len(values)
    variance = float(values.var(ddof=1)) / count if count > 1 else nan
    return Estimate(analytic=(Analytic(sample, float(values.mean()), variance, max(count - 1, 1)),))


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean."""
    mean = _total(estimates) * (1 / len(estimates))
    return replace(mean, is_ratio=estimates[0].is_ratio)


def _total(estimates: Sequence[Estimate]) -> Estimate:
    parts: dict[Replication, Floats] = {}
    for own in estimates:
        for replication, draws in own.parts.items():
            earlier = parts.get(replication)
            parts[replication] = draws if earlier is None else earlier + draws
    return Estimate(parts, tuple(part for own in estimates for part in own.analytic))
