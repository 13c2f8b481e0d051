"""The columns of a simulated sample's design: its weight, and its replicates or zones."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from pisalens.design.facts import DesignFacts, ReplicateFacts, Scheme
from pisalens.design.pooling import Floats
from pisalens.design.replicates import FAY, jackknife_factors, unit_factors

HADAMARD_ORDERS = (80, 60, 44, 32)
"""Numbers of half-samples that can be balanced. Countries that choose their own take turns."""
OWN_FAY = 0.3
Integers = NDArray[np.int64]


def design_columns(
    design: DesignFacts, number: int, stratum: Integers, school: Integers, weight: Floats
) -> Mapping[str, Floats]:
    """Give the design of a country's rows, from each school's `stratum` and each row's `school`.

    `number` is the country's place among the invented ones.
    """
    assert design.weight
    columns = {design.weight: weight.round(5)}
    if facts := design.replicates:
        scheme, count, fay = _scheme(facts, number)
        factors = np.ones((facts.count, len(stratum)))
        factors[:count] = _factors(scheme, count, fay, stratum)
        for replicate, values in enumerate(factors[:, school] * weight, 1):
            columns[(facts.columns or "").format(replicate)] = values.round(5)
        if stated := facts.by_country:
            code = next(code for code, own in stated.codes.items() if own == scheme)
            statement = {stated.scheme: code, stated.count: count, stated.fay: fay}
            columns |= {
                name: np.full(len(weight), value, float) for name, value in statement.items()
            }
    if zones := design.zones:
        zone, half = _pairs(len(stratum), zones.count)
        columns |= {zones.zone: zone[school], zones.half: half[school]}
    return columns


def _scheme(facts: ReplicateFacts, number: int) -> tuple[Scheme, int, float]:
    """A country's scheme, its number of replicates and Fay's coefficient."""
    if not facts.by_country:
        return facts.scheme, facts.count, facts.fay or 0.0
    schemes = [*facts.by_country.codes.values()]
    scheme = schemes[number % len(schemes)]
    count = HADAMARD_ORDERS[number % len(HADAMARD_ORDERS)]
    return scheme, min(count, facts.count), OWN_FAY if scheme == "FAY" else 0.0


def _factors(scheme: Scheme, count: int, fay: float, stratum: Integers) -> Floats:
    """What each replicate multiplies each school's weight by."""
    if scheme == "JK1":
        groups = min(count, len(stratum))
        factors = np.ones((count, len(stratum)))
        is_kept = np.arange(len(stratum)) % groups != np.arange(groups)[:, None]
        factors[:groups] = is_kept * groups / (groups - 1)
        return factors
    if scheme == "JK2":
        return jackknife_factors(*_pairs(len(stratum), count), count, both_halves=False)
    # Any replicates beyond the balanced ones repeat the full weight, so those move further.
    order = next(order for order in HADAMARD_ORDERS if order <= count)
    stretch = (1 - fay) / (1 - FAY) * np.sqrt(count / order)
    moves = np.zeros((count, len(stratum)))
    moves[:order] = (unit_factors(stratum, order) - 1) * stretch
    return (1 + moves).clip(min=0)


def _pairs(schools: int, zones: int) -> tuple[Floats, Floats]:
    """Each school's zone and half. Neighbours, which mostly share a stratum, make a pair."""
    places = np.arange(schools)
    # The last of an odd number joins the pair before it.
    pair = np.minimum(places // 2, schools // 2 - 1)
    return (pair % zones + 1).astype(float), (places % 2).astype(float)
