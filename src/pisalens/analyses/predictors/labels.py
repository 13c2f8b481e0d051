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


def best_model(study: PredictorsStudy) -> str:
    return "the best model" if study.performance["model"].n_unique() > 1 else "the model"


def by_member(frame: pl.DataFrame, study: PredictorsStudy) -> pl.DataFrame:
    """Give each near-duplicate its group's row, unless the group is the same in every country.

    Otherwise a variable would seem to play no part in a country that moves it with another.
    """
    countries = frame["country"].n_unique()
    is_local = pl.col("moved_with").is_not_null() & (
        pl.col("country").n_unique().over("label") < countries
    )
    if (groups := frame.filter(is_local)).is_empty():
        return frame
    names = study.missingness.select("country", member="variable", own_label="label")
    is_member = pl.format(" {} {} ", "variable", "moved_with").str.contains(
        pl.format(" {} ", "member"), literal=True
    )
    members = (
        groups.join(names, "country", maintain_order="left_right")
        .filter(is_member)
        .with_columns(variable="member", label="own_label", moved_with=pl.lit(None, pl.String))
    )
    return frame.filter(~is_local).vstack(members.select(frame.columns))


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
    if is_group and len(label) > LONGEST_LABEL:
        first, *others = label.split(" + ")
        return f"{shortened(first)} + {len(others)} more"
    return shortened(label)


def shortened(text: str, longest: int = LONGEST_LABEL) -> str:
    """Cut the middle out of a long text."""
    if len(text) <= longest:
        return text
    start = 3 * longest // 8
    return f"{text[:start].rstrip()}… {text[start + 2 - longest :].lstrip()}"
