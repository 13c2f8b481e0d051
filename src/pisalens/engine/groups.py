"""The `by` option: variables, proficiency levels or expressions that split the students."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.dataset import Dataset
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, UnsupportedError
from pisalens.language.evaluation import check_defined
from pisalens.language.values import derived
from pisalens.language.variable import ByRow, Code, Variable

MOST_GROUPS = 2000
Codes = tuple[Code, ...]


@dataclass(frozen=True)
class Scale:
    """A domain's proficiency levels. The first name is for scores below every bound."""

    names: list[str]
    bounds: list[float]
    baseline: int
    top: int
    """Positions in `names`."""

    @property
    def below_baseline(self) -> str:
        return f"Below {self.names[self.baseline]}"


def proficiency_levels(data: Dataset, variable: Variable) -> Scale:
    domain = data.cycle.domains.get(variable.name)
    if not domain or not domain.levels:
        known = [name for name, domain in data.cycle.domains.items() if domain.levels]
        hint = (
            f"They exist for {', '.join(known)}. " if known else ""
        ) + "`levels` takes bounds of your own as `cuts`."
        raise UnsupportedError(
            f"{data.title} has no proficiency levels for {variable.name}. {hint}"
        )
    naming, keys = data.cycle.levels, sorted(domain.levels, key=domain.levels.__getitem__)
    # Level 1 is called 1a once there is a 1b below it.
    names = [naming.name.format("1a" if key == "1" and "1b" in keys else key) for key in keys]
    baseline, top = (keys.index(level) + 1 for level in (naming.baseline, naming.top))
    return Scale([f"Below {names[0]}", *names], [domain.levels[k] for k in keys], baseline, top)


def grouping(data: Dataset, variable: Variable) -> Variable:
    """The variable whose values are the groups. For a domain, those are its proficiency levels."""
    if not (variable.pvs and variable.name in data.cycle.domains):
        return variable
    levels = proficiency_levels(data, variable)
    reached = ((pl.col("score") >= bound).cast(pl.Float64) for bound in levels.bounds)
    step = ByRow(sum(reached, pl.lit(0.0)), ("score",))
    labels: dict[Code, str] = {float(place): name for place, name in enumerate(levels.names)}
    return replace(derived(f"the level in {variable.name}", step, [variable]), value_labels=labels)


def cells(
    sample: Sample, kept: NDArray[np.bool_], by: Sequence[Variable]
) -> Iterator[tuple[Codes, Sample]]:
    """Each group of the kept students, with its codes."""
    if not by:
        if kept.any():
            yield (), sample.take(kept)
        return
    kept = kept & sample.has_values(by)
    if not len(rows := np.flatnonzero(kept)):
        return
    codes, keys = [sample.codes(variable) for variable in by], []
    for variable, own in zip(by, codes, strict=True):
        # Text is ranked first, since sorting numbers is far quicker.
        is_text = own.dtype.kind not in "fiu"
        keys.append((sample.column(variable).rank("dense").to_numpy() if is_text else own)[rows])
        if variable.derivation and not np.isfinite(keys[-1]).all():
            check_defined(sample.column(variable).filter(kept), variable)
    order = np.lexsort([*map(_as_bytes, keys)])
    ordered = np.array(keys).take(order, axis=1)
    starts = np.flatnonzero((ordered[:, 1:] != ordered[:, :-1]).any(axis=0)) + 1
    if len(starts) >= MOST_GROUPS:
        raise InputError(
            f"`by` splits {sample.country} into {len(starts) + 1:,} groups, past the limit of "
            f"{MOST_GROUPS:,}. For a continuous variable, group by quantile_group(x, 4), or by a "
            "condition such as ESCS < 0."
        )
    rows = rows[order]
    for start, end in pairwise([0, *starts.tolist(), len(rows)]):
        yield tuple(own.item(rows[start]) for own in codes), sample.take(rows[start:end])


def _as_bytes(keys: NDArray[Any]) -> NDArray[Any]:
    """Codes that fit in a byte are sorted by counting, which is several times faster."""
    small = keys.astype(np.uint8) if keys.min() >= 0 and keys.max() < 256 else keys
    return small if (small == keys).all() else keys
