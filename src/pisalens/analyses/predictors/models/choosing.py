"""Which models a run uses, and which of their settings it tries."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product

import numpy as np

from pisalens.analyses.predictors.models import (
    GRIDS,
    MOST_BOOSTING_DEPTH,
    NAMES,
    SCORE_NAMES,
    Candidate,
    SearchGrid,
)
from pisalens.errors import InputError, choose, listing, split_names


def choose_models(
    given: object, grids: Mapping[str, SearchGrid] | None, for_score: bool = False
) -> dict[str, Candidate]:
    """Name each built-in model or classifier of the user's, and list its settings to try."""
    if given is None:
        given = "lr,gb" if for_score else "lr,rf,svm"
    if not isinstance(given, Mapping):
        parts = [given]
        # An ensemble is iterable too.
        if isinstance(given, Iterable) and not (isinstance(given, str) or hasattr(given, "fit")):
            parts = [*given]
        listed = [
            m for part in parts for m in (split_names(part) if isinstance(part, str) else [part])
        ]
        given = {m.lower() if isinstance(m, str) else type(m).__name__: m for m in listed}
    if not given:
        raise InputError(f"`models` is empty. Choose from {listing(NAMES)}.")
    grids = {choose("model in `grid`", name, given): grid for name, grid in (grids or {}).items()}
    chosen = {}
    for name, model in given.items():
        grid: SearchGrid = grids.get(name, {})
        if for_score and not (isinstance(model, str) and model.lower() in SCORE_NAMES):
            raise InputError(
                f"With the score as the outcome, there is no model {name}. Set `models` to lr "
                "(ridge regression), gb (gradient boosting) or both."
            )
        if isinstance(model, str):
            model = choose("model", model, NAMES)
            grid = GRIDS[model] | {
                choose(f"{model} setting", k, GRIDS[model]): v for k, v in grid.items()
            }
            _check_grid(model, grid)
        elif not hasattr(model, "get_params"):
            raise InputError(
                f"`models` holds a {type(model).__name__}, but takes {listing(NAMES)}, or "
                "scikit-learn classifiers."
            )
        chosen[name] = Candidate(
            model,
            [dict(zip(grid, values, strict=True)) for values in product(*grid.values())],
        )
    return chosen


def _check_grid(model: str, grid: SearchGrid) -> None:
    allowed: dict[str, Callable[[object], bool]] = {
        "C": lambda value: isinstance(value, int | float) and value > 0,
        "max_depth": lambda value: value is None or (isinstance(value, int) and value > 0),
        "n_estimators": lambda value: isinstance(value, int) and 0 < value <= 5000,
        "kernel": lambda value: value in GRIDS["svm"]["kernel"],
        "learning_rate": lambda value: isinstance(value, int | float) and 0 < value <= 1,
    }
    for name, values in grid.items():
        if (
            not isinstance(values, list | tuple | np.ndarray)
            or not len(values)
            or not all(map(allowed[name], values))
        ):
            raise InputError(f"The grid's {name} must be a list of valid values; got {values!r}.")
    if model == "gb" and any(d not in range(1, MOST_BOOSTING_DEPTH + 1) for d in grid["max_depth"]):
        raise InputError(
            f"The grid's max_depth for gb must lie between 1 and {MOST_BOOSTING_DEPTH}; got "
            f"{grid['max_depth']!r}."
        )
