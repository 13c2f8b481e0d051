"""A country's model as Python users meet it: fitted on demand, and able to predict on new rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pisalens.analyses.predictors.encoding import MISSING, CodedStudents, Codes, fill_gaps
from pisalens.analyses.predictors.features import Feature, encoding_of
from pisalens.data.dataset import Dataset
from pisalens.data.readers.frame import frame_source
from pisalens.data.readers.numbers import require_numbers
from pisalens.data.readers.source import Source
from pisalens.data.scope import DataScope
from pisalens.design.pooling import Floats
from pisalens.design.weights import Weights
from pisalens.errors import InputError, listing
from pisalens.language.evaluation import PRESENT, Cases, column_of, derive
from pisalens.language.variable import ByRow, Variable, code_text, stored_behind, with_inputs

Predictor = Callable[[CodedStudents], Floats]
"""It gives each student's expected outcome, averaged over the plausible values that it serves."""
ROWS_AT_ONCE = 4096


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel:
    """One model of one country, trained on all of its students.

    The training waits for the first prediction, so a run whose models go unused never pays for it.
    """

    country: str
    name: str
    features: Sequence[Feature]
    train: Callable[[], Sequence[Predictor]]
    """It gives one predictor, or one for each plausible value if a feature has them."""

    def __repr__(self) -> str:
        return f"<{self.name} for {self.country}, from {listing(self.variables, 6)}>"

    @property
    def variables(self) -> list[str]:
        """The predictors that the model takes."""
        return [feature.variable.name for feature in self.features]

    def predict(self, rows: object) -> Floats:
        """Give each row's chance of reaching the threshold, or its score if that is the outcome.

        Args:
            rows: A Polars or pandas frame with a column for each of `variables`, or a `Dataset`.
                An answer is a code or its label. A null or a missing code is no answer. A number
                counts as the nearest that the model was trained on.
        """
        frame, encoding = (
            _read(rows, [f.variable for f in self.features]),
            encoding_of(self.features),
        )
        predictions = np.zeros(frame.height)
        for pv, predictor in enumerate(self._predictors):
            codes = np.column_stack(
                [_codes(f, column_of(frame, f.variable, pv)) for f in self.features]
            )
            for start in range(0, frame.height, ROWS_AT_ONCE):
                part = slice(start, start + ROWS_AT_ONCE)
                predictions[part] += predictor(CodedStudents(codes[part], encoding))
        return predictions / len(self._predictors)

    @cached_property
    def _predictors(self) -> Sequence[Predictor]:
        return self.train()


def _read(rows: object, variables: Sequence[Variable]) -> pl.DataFrame:
    """Take the variables' columns from the user's rows, and compute those of expressions."""
    if isinstance(rows, Dataset):
        return DataScope(rows).frame(variables)
    if (source := frame_source(rows)) is None:
        raise InputError(
            f"`predict` takes a data frame or a Dataset, but got a {type(rows).__name__}."
        )
    source.check_names()
    columns: list[pl.Series] = []
    for variable in variables:
        if _holds(source, variable) or not variable.derivation:
            columns += _columns(source, variable)
        else:
            columns += _computed(source, variable)
    return pl.DataFrame(columns)


def _holds(source: Source, variable: Variable) -> bool:
    return variable.name.upper() in source.variables or all(
        name.upper() in source.variables for name in variable.columns
    )


def _columns(source: Source, variable: Variable) -> list[pl.Series]:
    """Read a variable as codes. One column under its name stands for all its plausible values."""
    if not _holds(source, variable):
        raise InputError(
            f"The rows have no column {variable.name}, which the model needs. Add it, with nulls "
            "for no answer."
        )
    return [
        _as_codes(source.read([held]).to_series(), variable).alias(name)
        for name in variable.columns
        for held in [name.upper() if name.upper() in source.variables else variable.name.upper()]
    ]


def _as_codes(column: pl.Series, variable: Variable) -> pl.Series:
    """Turn the labels of numeric codes into those codes, and missing codes or '' into nulls."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        column = column.cast(pl.Float64).fill_nan(None)
    else:
        column = column.cast(pl.String).replace("", None)
        if codes := {t: code_text(c) for c, t in variable.value_labels.items() if c != str(c)}:
            column = column.replace(codes)
            if (numbers := column.cast(pl.Float64, strict=False)).count() == column.count():
                column = numbers
    missing = [code for code in column.drop_nulls().unique() if variable.is_missing(code)]
    return column.replace(missing, None) if missing else column


def _computed(source: Source, variable: Variable) -> list[pl.Series]:
    steps = [each.derivation.step for each in with_inputs([variable]) if each.derivation]
    if not all(isinstance(step, ByRow) for step in steps):
        raise InputError(
            f"{variable.name} depends on a country's other students, so these rows alone do not "
            "give it. Add a column of that name, or pass a Dataset."
        )
    inputs = [column for each in stored_behind([variable]) for column in _columns(source, each)]
    frame = pl.DataFrame(inputs).with_columns(pl.lit(1.0).alias(PRESENT))
    computed = derive(Cases(frame, Weights(np.ones((frame.height, 1))), None), [variable]).frame
    return [computed[name] for name in variable.columns]


def _codes(feature: Feature, column: pl.Series) -> Codes:
    """Give new answers the levels that the training students' answers had."""
    codes = np.full(len(column), _gap_level(feature), np.uint8)
    if len(known := column.drop_nulls()):
        place = _nearest_levels if feature.is_number else _category_levels
        codes[column.is_not_null().to_numpy()] = place(feature, known)
    return codes


def _gap_level(feature: Feature) -> int:
    """Without a level for no answer, a gap takes the training students' typical answer."""
    if feature.has_no_answer_level:
        return len(feature.labels)
    and_a_gap = np.append(feature.codes, np.uint8(MISSING))[:, None]
    return int(fill_gaps(and_a_gap, encoding_of([feature]), slice(None), median=True)[-1, 0])


def _nearest_levels(feature: Feature, known: pl.Series) -> Codes:
    numbers, values = require_numbers(known, feature.variable.name), np.array(feature.values)
    if numbers.is_infinite().any():
        raise InputError(
            f"{feature.variable.name} is infinite in some rows. Use a number or a null."
        )
    return np.searchsorted((values[1:] + values[:-1]) / 2, numbers.to_numpy()).astype(np.uint8)


def _category_levels(feature: Feature, known: pl.Series) -> Codes:
    variable = feature.variable
    level_of = {label: level for level, label in enumerate(feature.labels)}
    level_of |= {code_text(v): level for level, v in enumerate(feature.values) if v is not None}
    levels = {}
    for answer in known.unique().sort():
        levels[answer] = level_of.get(code_text(answer), level_of.get(variable.label_of(answer)))
        if levels[answer] is None:
            label = variable.value_labels.get(answer)
            given = repr(code_text(answer)) + (f" ({label})" if label else "")
            raise InputError(
                f"{variable.name} is {given} in some rows, which none of the "
                f"model's students answered. Use one of {listing(feature.labels)}, or a null."
            )
    return known.replace_strict(levels, return_dtype=pl.UInt8).to_numpy()
