"""The findings of study 1."""

from collections import Counter
from collections.abc import Callable, Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.evidence import (
    all_clearly_positive,
    better_than_chance,
    of_country,
)
from pisalens.analyses.predictors.labels import best_model, by_member, full_names, measure
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.design.multiplicity import discoveries
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of, span

MOST_NAMED = 5


def findings(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    return around(_models, study, atlas)


def around(
    of_models: Callable[[PredictorsStudy, Atlas, str | None], Iterator[str]],
    study: PredictorsStudy,
    atlas: Atlas,
) -> Iterator[str]:
    """Write on the models of the one country, or of all, and then on which countries are alike."""
    analysed = study.sample["country"].to_list()
    if atlas.focus and atlas.focus not in analysed:
        yield f"The predictors leave out {atlas.name(atlas.focus)}; the notes say why."
        return
    yield from of_models(study, atlas, atlas.sole_among(analysed))
    yield from likeness.findings(study, atlas)


def _models(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    best = of_country(study.best_models, code)
    # The paper's intervals leave out sampling error, so they support no claim.
    is_tested = study.settings.intervals == "replicates"
    if (sure := better_than_chance(study, code) if is_tested else best).is_empty():
        yield (
            "The variables do not tell better than chance whether a student reaches the "
            f"threshold ({study.threshold}) in {atlas.name(code) if code else 'any country'}."
        )
        return
    accuracy = 100 * sure["estimate"].to_numpy()
    yield (
        f"In {atlas.name(code) if code else some_of(sure.height, best.height)}, "
        f"{best_model(study)} tells whether a student reaches the threshold ({study.threshold}) "
        f"with an accuracy of {span(accuracy.min(), accuracy.max())}%, counting those above and "
        "below it equally; chance is 50%."
    )
    yield from _precision(study, sure)
    if not is_tested:
        yield "The paper's intervals leave out sampling error, so no variable is singled out here."
        return
    yield from themes(study, code, best.height)
    yield from variables(study, code, best.height)
    yield from _non_response(study, code, best.height)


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
        f"Leaving a theme out of {full_names(study)['lr'].lower()} costs this many points of "
        f"{measure(study)}{'' if code else ', on average over the countries'}: {costs}."
    )
    leaders = all_clearly_positive(_leaders(study.theme_differences, code), "country", "theme")
    counts = sorted(Counter(leaders["theme"]).items(), key=lambda pair: (-pair[1], pair[0]))
    for theme, count in counts:
        where = "" if code else f" in {some_of(count, countries)}"
        yield f"The theme “{theme}” predicts clearly more than any other{where}."
    if not counts:
        where = "" if code else " in any country"
        yield f"No theme predicts clearly more than all the others{where}."


def _leaders(differences: pl.DataFrame, code: str | None) -> pl.DataFrame:
    """Keep each country's one theme that could be ahead of all, since only that is a test."""
    least = pl.col("estimate").min().over("country", "theme")
    rows = of_country(differences, code).with_columns(least=least)
    return rows.filter(pl.col("least") == pl.col("least").max().over("country"))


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
    answers = of_country(study.importance, code).filter(pl.col("variable") != NO_ANSWER)
    common = (
        all_clearly_positive(by_member(answers, study), "country", "label")
        .group_by("label")
        .agg(pl.len(), pl.col("estimate").mean())
        .sort("len", "estimate", "label", descending=True)
    )
    if common.is_empty():
        return
    labels = [
        f"“{label}”" + ("" if code else f" ({count} of {countries} countries)")
        for label, count, _ in common.head(MOST_NAMED).iter_rows()
    ]
    models = "Every model" if study.importance["model"].n_unique() > 1 else "The model"
    relies = "relies on" if code or len(labels) == 1 else "relies on these most often:"
    if code and (more := common.height - len(labels)):
        labels.append(f"{more} more")
    predict = "They predict" if len(labels) > 1 else "It predicts"
    yield (
        f"{models} clearly {relies} {listing(labels, len(labels))}. {predict} achievement, and "
        "need not cause it."
    )
