"""What the figures call the models and the variables."""

import polars as pl

from pisalens.analyses.predictors.models import NAMES, SCORE_NAMES
from pisalens.analyses.predictors.study import PredictorsStudy

LONGEST_LABEL = 48


def full_names(study: PredictorsStudy) -> dict[str, str]:
    return SCORE_NAMES if study.is_score else NAMES


def measure(study: PredictorsStudy) -> str:
    """Name the study's main metric, for a sentence."""
    return "R²" if study.is_score else "accuracy"


def model_names(frame: pl.DataFrame, study: PredictorsStudy) -> tuple[pl.DataFrame, list[str]]:
    """Add each model's full name as `series`, and list those names in order."""
    frame = frame.with_columns(series=pl.col("model").replace(full_names(study)))
    return frame, frame["series"].unique(maintain_order=True).to_list()


def short_labels(frame: pl.DataFrame) -> pl.DataFrame:
    """Cut labels to fit, keeping their ends, where questions differ. Twins get their names."""
    others = pl.col("moved_with") if "moved_with" in frame.columns else pl.lit(None)
    keys = frame.select("variable", "label", others.is_not_null()).rows()
    labels = {key: _shortened(*key[1:]) for key in set(keys)}
    texts = [*labels.values()]
    distinct = {
        key: f"{text} ({key[0]})" if texts.count(text) > 1 else text for key, text in labels.items()
    }
    return frame.with_columns(label=pl.Series([distinct[key] for key in keys], dtype=pl.String))


def _shortened(label: str, is_group: bool) -> str:
    if len(label) <= LONGEST_LABEL:
        return label
    if is_group:
        first, *others = label.split(" + ")
        return f"{_shortened(first, False)} + {len(others)} more"
    return f"{label[:18].rstrip()}… {label[-28:].lstrip()}"
