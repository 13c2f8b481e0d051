"""The full and replicate weights, side by side."""

import numpy as np
import polars as pl

from pisalens.cores import map_on_threads
from pisalens.data.keys import COUNTRY, WEIGHT, check_weights
from pisalens.data.readers.numbers import require_numbers
from pisalens.design.pooling import Floats
from pisalens.errors import InputError

ROWS_AT_ONCE = 2**11


def weight_arrays(frame: pl.DataFrame, rows: pl.Series, file: str) -> Floats:
    """The weights of the given rows, shaped (students, weights), so that a country is a block.

    It empties the frame, so that each part is freed as soon as it has been copied.
    """
    names, height = frame.columns, frame.height
    kept = np.full(height, -1)
    kept[rows.to_numpy()] = np.arange(len(rows))
    numbers = pl.DataFrame(
        [require_numbers(frame.drop_in_place(name), f"The weight {name}") for name in names]
    )
    parts = {start: numbers.slice(start, ROWS_AT_ONCE) for start in range(0, height, ROWS_AT_ONCE)}
    del numbers
    # The spare last row takes all that are not kept.
    weights = np.empty((len(rows) + 1, len(names)))

    def fill(start: int) -> None:
        weights[kept[start : start + ROWS_AT_ONCE]] = parts.pop(start).to_numpy(order="c")

    map_on_threads(fill, list(parts))
    weights = weights[:-1]
    if not weights.min() >= 0:  # A missing weight is NaN, which fails this too.
        for name, column in zip(names, weights.T, strict=True):
            check_weights(pl.Series(column, nan_to_null=True), name, file)
    return weights


def rescale(weights: Floats, wanted: Floats) -> None:
    """Make `wanted` the full weight. Each replicate moves each student by the same factor."""
    full = weights[:, 0]
    weights[full == 0] = 1
    weights *= (wanted / weights[:, 0])[:, None]
    weights[:, 0] = wanted


def match_scale(weights: Floats, keys: pl.DataFrame, name: str) -> None:
    """Bring replicates to the scale of a full weight, where the one that they go with is absent.

    They average about their own full weight, which shows whether this one is a multiple of it.
    """
    rows = keys.select(COUNTRY, WEIGHT).with_columns(mean=weights[:, 1:].mean(axis=1))
    scale = (pl.col(WEIGHT).sum() / pl.col("mean").sum()).over(COUNTRY)
    misfit = (pl.col("mean") * scale / pl.col(WEIGHT) - 1).abs().fill_nan(None).median()
    if (rows.select(misfit).item() or 0) > 0.05:
        raise InputError(
            f"The replicate weights do not go with the weight {name}. Add the survey's own "
            "weight to the data, or build new replicates with `replicates` set to none."
        )
    weights[:, 1:] *= rows.select(scale).to_numpy()
