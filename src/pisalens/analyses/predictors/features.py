"""From one country's answers to its problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.analyses.predictors.cells import Cells
from pisalens.analyses.predictors.encoding import (
    MISSING,
    MOST_LEVELS,
    Codes,
    Encoding,
    Singles,
)
from pisalens.analyses.predictors.problem import Outcomes, Problem, Totals
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, UnsupportedError
from pisalens.language.variable import Variable

FEWEST_PER_CLASS, FEWEST_SCHOOLS_PER_CLASS = 50, 10
LEAST_ANSWERED = 0.05
MOST_UNLABELLED_CATEGORIES = 8
NEAR_DUPLICATE = 0.7
"""The share of a variable's variance that another must explain for the two to move together."""
FEWEST_PER_LEVEL = 10
"""With fewer students to a level, on average, a variable would explain another by chance."""


@dataclass(frozen=True)
class Feature:
    variable: Variable
    codes: Codes
    """Each student's level. Those of a predictor's plausible values lie end to end."""
    block: Singles
    values: list[float | None]
    labels: list[str]
    """Each answer's number, unless it is text, and its label."""
    has_no_answer_level: bool = False
    """If so, it follows the answers. If not, a gap has the code `MISSING`."""

    @property
    def is_number(self) -> bool:
        return self.block.shape[1] - self.has_no_answer_level == 1

    @property
    def answered(self) -> NDArray[np.bool_]:
        return self.codes < len(self.labels)


def encode(variable: Variable, column: pl.Series, no_answer_level: bool = False) -> Feature | None:
    """Encode a variable, unless the country did not ask it or it does not vary there.

    With `no_answer_level`, its gaps, if it has any, become a level of their own.
    """
    needs_level = no_answer_level and column.has_nulls()
    feature = _encode_answers(variable, column, MOST_LEVELS - needs_level)
    return _with_no_answer_level(feature) if feature and needs_level else feature


def encode_all(
    sample: Sample, variables: Sequence[Variable], no_answer_level: bool
) -> list[Feature]:
    """Encode those of the variables that a country asked."""
    features = []
    for variable in variables:
        if feature := encode(variable, end_to_end(sample, variable), no_answer_level):
            features.append(feature)
    return features


def end_to_end(sample: Sample, variable: Variable) -> pl.Series:
    """Put a variable's plausible values end to end, so that all of them get the same levels."""
    return pl.concat([view.column(variable) for view in sample.each_pv([variable])])


def encoding_of(features: Sequence[Feature]) -> Encoding:
    return Encoding(
        tuple(feature.block for feature in features),
        tuple(place for place, feature in enumerate(features) if feature.has_no_answer_level),
    )


def _with_no_answer_level(feature: Feature) -> Feature:
    block = np.pad(feature.block, (0, 1))
    block[-1, -1] = 1
    if feature.is_number:
        median = np.quantile(feature.codes[feature.answered], 0.5, method="inverted_cdf")
        block[-1, 0] = block[int(median), 0]
    codes = np.where(feature.answered, feature.codes, np.uint8(len(feature.labels)))
    return replace(feature, codes=codes, block=block, has_no_answer_level=True)


def _encode_answers(variable: Variable, column: pl.Series, most_levels: int) -> Feature | None:
    known, present = column.drop_nulls(), column.is_not_null().to_numpy()
    is_text = not column.dtype.is_numeric()
    # NumPy is several times quicker than Polars on one country's numbers.
    distinct = known.unique().sort() if is_text else pl.Series(np.unique(known.to_numpy()))
    if len(distinct) < 2 or len(known) < LEAST_ANSWERED * len(column):
        return None
    codes = np.full(len(column), MISSING, np.uint8)
    is_few = not is_text and len(distinct) <= MOST_UNLABELLED_CATEGORIES
    few_codes = is_few and all(value % 1 == 0 for value in distinct)
    labelled = variable.categories.keys() >= set(distinct.head(MOST_LEVELS + 1))
    if is_text or labelled or (few_codes and not variable.short_label):
        if len(distinct) > most_levels:
            raise InputError(
                f"{variable.name} has {len(distinct)} categories in one country; the limit is "
                f"{MOST_LEVELS}, of which no answer is one. Merge some with `define`, or leave it "
                "out with `exclude`."
            )
        codes[present] = (
            distinct.search_sorted(known)
            if is_text
            else np.searchsorted(distinct.to_numpy(), known.to_numpy())
        )
        values = [None] * len(distinct) if is_text else distinct.to_list()
        return Feature(
            variable,
            codes,
            np.eye(len(distinct), dtype=np.float32),
            values,
            variable.labels_of(distinct.to_list()),
        )
    numbers, levels = known.to_numpy(), distinct.to_numpy()
    if len(levels) > most_levels:  # Equally filled bins, each standing for its mean.
        levels = np.unique(
            np.quantile(numbers, np.arange(1, most_levels + 1) / most_levels, method="inverted_cdf")
        )
        levels = (
            np.union1d(levels[-(most_levels - 1) :], numbers.min())
            if len(levels) < most_levels
            else levels
        )
    codes[present] = level = np.searchsorted(levels, numbers)
    means = (np.bincount(level, numbers) / np.bincount(level)).round(9)
    block = ((means - means[0]) / (means[-1] - means[0])).astype(np.float32)[:, None]
    return Feature(variable, codes, block, means.tolist(), [f"{mean:.4g}" for mean in means])


def make_problems(
    sample: Sample,
    features: Sequence[Feature],
    labels: Outcomes,
    full_weight: Totals,
    themes: Mapping[str, list[int]],
    move_duplicates: bool,
) -> list[Problem]:
    """Make one problem, or one for each plausible value if a predictor has them."""
    if not features:
        raise UnsupportedError("it has answers to none of the variables")
    schools = np.arange(len(sample)) if sample.schools is None else sample.schools
    (_check_classes if labels.dtype == bool else _check_scores)(labels, schools)
    by_pv = [feature.codes.reshape(-1, len(sample)) for feature in features]
    codes = np.stack(np.broadcast_arrays(*by_pv), axis=-1)
    encoding = encoding_of(features)
    duplicates = near_duplicates(np.vstack([*codes]), encoding) if move_duplicates else []
    cells = Cells.of([*codes], encoding)
    return [
        Problem(own, encoding, labels, full_weight, [*themes.values()], duplicates, cells)
        for own in codes
    ]


def _check_classes(labels: Outcomes, schools: NDArray[np.integer]) -> None:
    for side, members in (("above", labels), ("below", ~labels)):
        students = int(members.sum(axis=1).min())
        spread = min(len(np.unique(schools[row])) for row in members)
        if students < FEWEST_PER_CLASS or spread < FEWEST_SCHOOLS_PER_CLASS:
            # No threshold helps a sample that is too small as a whole.
            remedy = (
                "; setting `outcome` to score needs no threshold" if _is_enough(schools) else ""
            )
            raise UnsupportedError(
                f"only {students} students in {spread} schools score {side} the threshold, and it "
                f"takes {FEWEST_PER_CLASS} in {FEWEST_SCHOOLS_PER_CLASS}{remedy}"
            )


def _is_enough(schools: NDArray[np.integer]) -> bool:
    """The score takes as many students and schools as two classes do."""
    count = len(np.unique(schools))
    return len(schools) >= 2 * FEWEST_PER_CLASS and count >= FEWEST_SCHOOLS_PER_CLASS


def _check_scores(scores: Outcomes, schools: NDArray[np.integer]) -> None:
    if not _is_enough(schools):
        raise UnsupportedError(
            f"it has only {len(schools)} students in {len(np.unique(schools))} schools, and it "
            f"takes {2 * FEWEST_PER_CLASS} in {FEWEST_SCHOOLS_PER_CLASS}"
        )
    if (np.ptp(scores, axis=1) == 0).any():
        raise UnsupportedError("all of its students have the same score")


def near_duplicates(codes: Codes, encoding: Encoding) -> list[list[int]]:
    """Find the groups of variables of which one nearly determines another."""
    explained = redundancy(codes, encoding)
    linked = (np.maximum(explained, explained.T) >= NEAR_DUPLICATE) | np.eye(
        len(explained), dtype=bool
    )
    while not np.array_equal(wider := linked @ linked, linked):
        linked = wider
    groups = {tuple(np.flatnonzero(row).tolist()) for row in linked if row.sum() > 1}
    return [list(group) for group in sorted(groups)]


def redundancy(codes: Codes, encoding: Encoding) -> NDArray[np.float64]:
    """Give the share of the column variable's variance that the row variable's levels explain.

    Each pair is judged on the students who answered both, since gaps tend to come together.
    """
    answers = [
        block[:-1, :-1] if position in encoding.with_no_answer else block
        for position, block in enumerate(encoding.blocks)
    ]
    # All gaps share one code past the longest list of answers, which the counts then leave out.
    side = max(map(len, answers)) + 1
    by_variable = np.where(codes < [*map(len, answers)], codes, side - 1).T.astype(np.intp, "C")
    places = side * (by_variable + side * np.arange(len(answers))[:, None])
    explained = np.zeros((len(answers), len(answers)))
    for position, (own, block) in enumerate(zip(by_variable, answers, strict=True)):
        counts = np.bincount((places + own).ravel(), minlength=len(answers) * side * side)
        crossed = counts.reshape(-1, side, side)[:, :-1, : len(block)].astype(float)
        sizes, sums = crossed.sum(axis=2), crossed @ block
        students = sizes.sum(axis=1)
        of_mean = np.square(sums.sum(axis=1)).sum(axis=1) / students.clip(min=1)
        between = (np.square(sums).sum(axis=2) / sizes.clip(min=1)).sum(axis=1) - of_mean
        total = crossed.sum(axis=1) @ np.square(block, dtype=float).sum(axis=1) - of_mean
        is_known = (students >= FEWEST_PER_LEVEL * (sizes > 0).sum(axis=1)) & (total > 1e-6)
        np.divide(between, total, out=explained[:, position], where=is_known)
    return explained
