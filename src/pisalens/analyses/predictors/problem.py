"""What goes into a task, and what comes out. Neither names a student or a school."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.cells import Cells
from pisalens.analyses.predictors.encoding import Codes, Encoding
from pisalens.analyses.predictors.score.tallies import Explained

Totals = NDArray[np.floating]
Outcomes = NDArray[Any]
"""Booleans for the threshold, and numbers for the score."""


@dataclass(frozen=True)
class Problem:
    """One country's problem."""

    codes: Codes
    encoding: Encoding
    labels: Outcomes
    """Shaped (plausible values, students): at or above the threshold, or the scores themselves."""
    full_weight: Totals
    themes: list[list[int]]
    duplicates: list[list[int]]
    cells: Cells

    @property
    def is_score(self) -> bool:
        return bool(self.labels.dtype != bool)

    @property
    def units(self) -> list[list[int]]:
        """What gets one importance: each group of near-duplicates, and each other variable."""
        grouped = {member for group in self.duplicates for member in group}
        alone = [[block] for block in range(len(self.encoding.blocks)) if block not in grouped]
        return sorted(alone + self.duplicates)

    @property
    def moved_themes(self) -> list[list[int]]:
        """Each theme's blocks with their near-duplicates, which would stand in for them."""
        units = self.units
        return [
            sorted(block for unit in units if set(unit) & set(theme) for block in unit)
            for theme in self.themes
        ]

    @property
    def omissions(self) -> list[tuple[int, ...]]:
        """The blocks whose answers each refit goes without. With none, it goes without the gaps."""
        gaps: list[list[int]] = [[]] if self.encoding.with_no_answer else []
        return [*dict.fromkeys(map(tuple, self.units + self.moved_themes + gaps))]


@dataclass(frozen=True)
class Sums:
    """Weighted sums over test students, which add up across splits.

    Shapes end in (2 classes, plausible values, weights), except where noted. With the score as the
    outcome there is one class, and minus the squared error stands for a right prediction.
    """

    students: Totals
    right: Totals
    """With all variables, and with the top ones."""
    variables: Totals
    columns: Totals
    themes: Totals
    """These three: the right predictions that permuting loses. No theme of one variable."""
    no_answer: Totals
    """Those that are lost when donors fill the gaps, if no answer is a level."""
    refits: Totals
    """Those that each of the problem's `omissions` loses, in the task that refits."""
    ordered_pairs: Totals
    """Shaped (all and top, in order and in all, plausible values, weights)."""
    predicted_above: Totals
    """One per level, under the full weight, summed over plausible values."""
    chances: Totals
    """Of reaching the threshold with the answer of each cell, averaged over plausible values.

    Shaped (everyone and the cell's own students, chances and weights, cells, weights).
    """

    @classmethod
    def total(cls, parts: list["Sums"], slots: list[list[int]]) -> "Sums":
        """Add up several splits' results, given the slots of each one's plausible values."""
        count = 1 + max(map(max, slots))
        totals = {
            name: np.sum([getattr(part, name) for part in parts], axis=0)
            for name in ("predicted_above", "chances")
        }
        for name in {entry.name for entry in fields(cls)} - totals.keys():
            *leading, _, weights = getattr(parts[0], name).shape
            totals[name] = np.zeros((*leading, count, weights))
            for part, own in zip(parts, slots, strict=True):
                totals[name][..., own, :] += getattr(part, name)
        return cls(**totals)


class Scored(NamedTuple):
    """What a task gives."""

    best: int
    """The position of the setting that won the grid search."""
    sums: Sums
    explained: Explained | None = None
    """The SHAP values, if the score is the outcome."""
