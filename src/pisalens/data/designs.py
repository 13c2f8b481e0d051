"""Finds the design that some data can use, from the cycle's facts and the user's options."""

from collections.abc import Collection
from math import inf

from msgspec import structs

from pisalens.data.cycles import Cycle, cycles_of_study
from pisalens.data.layout import Layout, named_columns, unknown_year, whole_set
from pisalens.data.options import Loading
from pisalens.design.facts import ReplicateFacts, Respondents
from pisalens.design.methods import (
    BuiltFromUnits,
    Design,
    JackknifeZones,
    Method,
    StatedByCountry,
    StoredColumns,
    StoredReplicates,
)
from pisalens.design.replicates import fay_factor, scheme_factor
from pisalens.errors import InputError, listing


def find_design(
    cycle: Cycle,
    layout: Layout,
    *,
    main: Collection[str],
    columns: Collection[str],
    options: Loading,
) -> Design:
    """The user's own replicates, or else the cycle's, or else ones built from the sampled units.

    `main` are the columns of the main table, and `columns` also those of its supplements.
    """
    if not options.replicates and (options.fay is not None or options.factor is not None):
        raise InputError(
            "`fay` and `factor` describe replicates of your own. Name those with `replicates`."
        )
    respondents, built = cycle.design.respondents, BuiltFromUnits(layout.school)
    if not layout.weight or options.is_waived("replicates"):
        return Design(respondents, built)
    if options.replicates:
        names = named_columns(options.replicates, columns, "replicates")
        method = StoredReplicates(_own_factor(cycle, len(names), options))
        return Design(respondents, method, StoredColumns(names, layout.weight))
    facts = cycle.design.replicates
    if facts and (names := _stored_names(cycle, facts.count, columns)):
        usual = cycle.design.weight if cycle.design.weight in main else None
        return Design(respondents, _stored_method(facts, columns), StoredColumns(names, usual))
    return Design(respondents, _zones(cycle, columns) or built)


def _own_factor(cycle: Cycle, count: int, options: Loading) -> float:
    fay, factor = options.fay, options.factor
    if fay is None and cycle.design.replicates:
        fay = cycle.design.replicates.fay
    if factor is None and fay is not None and 0 <= fay < 1:
        factor = fay_factor(count, fay)
    if factor is None or not 0 < factor < inf or count < 2:
        raise InputError(
            "`replicates` needs at least two columns and the way they were made: `fay` from 0 up "
            "to 1 (PISA's is 0.5), or for a jackknife a positive `factor` for the summed squares."
        )
    return factor


def _stored_names(cycle: Cycle, count: int, columns: Collection[str]) -> tuple[str, ...]:
    """The replicate weights, also under the names of another cycle, as stacked cycles have them."""
    is_main = cycle.design.respondents is Respondents.STUDENTS
    for relative in (cycle, *(cycles_of_study(cycle.study) if is_main else ())):
        facts = relative.design.replicates
        pattern = facts.columns if facts else None
        if pattern and any(pattern.format(number) in columns for number in (1, 2, count)):
            expected = [pattern.format(number + 1) for number in range(count)]
            if facts and facts.by_country:
                # An extract may keep only as many as its countries use, which each one checks.
                expected = expected[: sum(name in columns for name in expected)]
            return whole_set(expected, columns, "replicate weights", "replicates")
    return ()


def _stored_method(facts: ReplicateFacts, columns: Collection[str]) -> Method:
    if not (stated := facts.by_country):
        return StoredReplicates(scheme_factor(facts.scheme, facts.count, facts.fay or 0))
    if stated.scheme not in columns and stated.in_words in columns:
        stated = structs.replace(stated, scheme=stated.in_words)
    if stated.fay not in columns:
        stated = structs.replace(stated, fay="")
    if absent := [name for name in (stated.scheme, stated.count) if name not in columns]:
        raise InputError(
            f"The data lack {listing(absent)}, in which each country says how its replicate "
            "weights were made. Extract that too, or describe them with `replicates` and `factor`."
        )
    return StatedByCountry(stated)


def _zones(cycle: Cycle, columns: Collection[str]) -> JackknifeZones | None:
    zones = cycle.design.zones
    if not zones or zones.zone not in columns or zones.half not in columns:
        return None
    if zones.both_halves is None:
        raise unknown_year(cycle, "its jackknife changed in 2015")
    return JackknifeZones(zones.zone, zones.half, zones.count, zones.both_halves, zones.all_pvs)
