"""The findings of study 1."""

from collections import Counter
from collections.abc import Iterator
from math import hypot

import polars as pl

from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.design.pooling import Z95
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of, span


def findings(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    yield from _models(study, atlas)
    yield from likeness.findings(study, atlas)


def _models(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    best = _of_country(study.best_models, code)
    if best.is_empty():
        return
    # The paper's intervals leave out sampling error, so they support no claim.
    is_tested = study.settings.intervals == "replicates"
    if (sure := best.filter(pl.col("ci_low") > 0.5) if is_tested else best).is_empty():
        yield (
            "The variables do not tell better than chance whether a student reaches "
            f"{study.threshold}."
        )
        return
    accuracy = 100 * sure["estimate"].to_numpy()
    yield (
        f"In {atlas.name(code) if code else some_of(sure.height, best.height)}, the best model "
        f"tells whether a student reaches the threshold ({study.threshold}) with an accuracy of "
        f"{span(accuracy.min(), accuracy.max())}%, counting those above and below it equally; "
        "chance is 50%."
    )
    if not is_tested:
        yield "The paper's intervals leave out sampling error, so no variable is singled out here."
        return
    yield from _themes(study, code, best.height)
    yield from _variables(study, code, best.height)


def _of_country(frame: pl.DataFrame, code: str | None) -> pl.DataFrame:
    return frame.filter(country=code) if code else frame


def _themes(study: PredictorsStudy, code: str | None, countries: int) -> Iterator[str]:
    if study.themes is not None:
        leaders = Counter(
            theme
            for _, part in _of_country(study.themes, code).group_by("country")
            if (theme := _clear_leader(part))
        )
        for theme, count in sorted(leaders.items(), key=lambda pair: (-pair[1], pair[0]))[:3]:
            where = "" if code else f" in {some_of(count, countries)}"
            yield f"The theme “{theme}” predicts clearly more than any other{where}."


def _variables(study: PredictorsStudy, code: str | None, countries: int) -> Iterator[str]:
    clear = (
        _of_country(study.importance, code)
        .group_by("country", "label")
        .agg(pl.col("estimate").mean(), sure=(pl.col("ci_low") > 0).all())
        .filter("sure")
    )
    common = (
        clear.group_by("label")
        .agg(pl.len(), pl.col("estimate").mean())
        .sort("len", "estimate", descending=True)
        .head(5)
    )
    if not common.is_empty():
        models = (
            "Every model relies" if study.importance["model"].n_unique() > 1 else "The model relies"
        )
        labels = [
            f"“{label}”" + ("" if code else f" ({count} of {countries} countries)")
            for label, count, _ in common.iter_rows()
        ]
        yield (
            f"{models} on {'' if code else 'these most often: '}{listing(labels)}. "
            "They predict achievement, and need not cause it."
        )


def _clear_leader(themes: pl.DataFrame) -> str | None:
    means = (
        themes.group_by("theme")
        .agg(pl.col("estimate", "se").mean())
        .sort("estimate", descending=True)
        .rows()
    )
    is_clear = len(means) > 1 and all(
        means[0][1] - value > Z95 * hypot(means[0][2], se) for _, value, se in means[1:]
    )
    return str(means[0][0]) if is_clear else None
