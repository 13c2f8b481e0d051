"""The findings of study 1."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views.labels import measure
from pisalens.design.multiplicity import discoveries
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of, span


def findings(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    yield from _models(study, atlas)
    yield from likeness.findings(study, atlas)


def _models(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    best = of_country(study.best_models, code)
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
    yield from _precision(study, sure)
    if not is_tested:
        yield "The paper's intervals leave out sampling error, so no variable is singled out here."
        return
    yield from themes(study, code, best.height)
    yield from variables(study, code, best.height)
    yield from _non_response(study, code, best.height)


def of_country(frame: pl.DataFrame, code: str | None) -> pl.DataFrame:
    return frame.filter(country=code) if code else frame


def _precision(study: PredictorsStudy, best: pl.DataFrame) -> Iterator[str]:
    """Accuracy among equal classes flatters a model where one class is rare, so say what holds."""
    precision = study.performance.filter(variables="all", metric="precision")
    shares = precision.join(best, on=["country", "model"], how="semi").join(study.sample, "country")
    if not study.settings.population or (shares := shares.drop_nulls("estimate")).is_empty():
        return
    right, above = 100 * shares["estimate"].to_numpy(), shares["percent_above"].to_numpy()
    yield (
        f"Of the students whom it expects to reach the threshold, "
        f"{span(right.min(), right.max())}% do{'' if len(right) == 1 else ', by country'}; of all "
        f"students, {span(above.min(), above.max())}% do."
    )


def themes(study: PredictorsStudy, code: str | None, countries: int) -> Iterator[str]:
    if study.refit_importance is None or study.theme_differences is None:
        return
    refits = of_country(study.refit_importance, code).filter(kind="theme")
    means = refits.group_by("theme").agg(loss=100 * pl.col("estimate").mean())
    if means.height < 2:
        return
    ranked = means.sort("loss", "theme", descending=[True, False]).iter_rows()
    costs = listing((f"“{theme}” {max(loss, 0):.1f}" for theme, loss in ranked), means.height)
    yield (
        f"Leaving a theme out of the model costs this many points of {measure(study)}"
        f"{'' if code or countries == 1 else ', on average over the countries'}: {costs}."
    )
    leaders = (
        of_country(study.theme_differences, code)
        .group_by("country", "theme")
        .agg(is_ahead=(pl.col("ci_low") > 0).fill_null(False).all())
        .filter("is_ahead")
    )
    counts = sorted(Counter(leaders["theme"]).items(), key=lambda pair: (-pair[1], pair[0]))
    for theme, count in counts:
        where = "" if code else f" in {some_of(count, countries)}"
        yield f"The theme “{theme}” predicts clearly more than any other{where}."
    if not counts:
        where = "" if code else " in any country"
        yield f"No theme predicts clearly more than all the others{where}."


def clear_gaps(study: PredictorsStudy, code: str | None) -> Iterator[tuple[int, pl.DataFrame]]:
    """Find where students who lack an answer clearly do worse (-1), and where better (1)."""
    gaps = of_country(study.missingness, code).filter(variable=NO_ANSWER).drop_nulls("p_value")
    if gaps.is_empty():
        return
    clear = gaps.filter(discoveries(gaps["p_value"].to_numpy()))
    for sign in (-1, 1):
        if not (own := clear.filter(sign * pl.col("difference") > 0)).is_empty():
            yield sign, own


def _non_response(study: PredictorsStudy, code: str | None, countries: int) -> Iterator[str]:
    for sign, own in clear_gaps(study, code):
        word = "more" if sign > 0 else "less"
        if not code:
            yield (
                f"In {some_of(own.height, countries)}, students who lack an answer to some "
                f"question reach the threshold {word} often than the others."
            )
            continue
        row = own.row(0, named=True)
        yield (
            f"The {row['percent_missing']:.0f}% of students who lack an answer to some question "
            f"reach the threshold {word} often than the others: "
            f"{row['percent_above_unanswered']:.0f}% against {row['percent_above_answered']:.0f}%."
        )


def variables(study: PredictorsStudy, code: str | None, countries: int) -> Iterator[str]:
    clear = (
        of_country(study.importance, code)
        .filter(pl.col("variable") != NO_ANSWER)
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
