"""The page asks for the findings on every country in turn, so what they share is made once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import finalize

from pisalens.analyses.predictors.study import PredictorsStudy

Found = TypeVar("Found")


def once_per_study(find: Callable[[PredictorsStudy], Found]) -> Callable[[PredictorsStudy], Found]:
    """Keep a function's result for as long as its study lives. A study has no hash for `cache`."""
    kept: dict[int, Found] = {}

    @wraps(find)
    def remembered(study: PredictorsStudy) -> Found:
        if id(study) not in kept:
            kept[id(study)] = find(study)
            finalize(study, kept.pop, id(study), None)
        return kept[id(study)]

    return remembered
