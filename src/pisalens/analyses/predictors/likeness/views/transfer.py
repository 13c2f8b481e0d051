"""How well a country's scores are predicted by its own model, and by the others'."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.evidence import of_country
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.strength import predictable
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, country_axis, intervals

OWN, FOREIGN = "Its own model", "Other countries' models"


@once_per_study
def _explained(study: PredictorsStudy) -> pl.DataFrame:
    """Give each country's R² in percent: by its own model, and the middle and ends of the rest."""
    assert study.transfer is not None, "Nothing is drawn or written without it."
    is_own, percent = pl.col("country") == pl.col("model_from"), 100 * pl.col("estimate")
    by_country = study.transfer.group_by("country").agg(
        own=100 * pl.col("own_model").filter(~is_own).median(),
        is_clear=pl.col("ci_low").filter(is_own).first() > 0,
        foreign=percent.filter(~is_own).median(),
        worst=percent.filter(~is_own).min(),
        best=percent.filter(~is_own).max(),
    )
    return by_country.sort("own", "country", descending=True)


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.transfer is None:
        return None
    rows = _explained(study)
    frame = pl.concat(
        rows.select("country", series=pl.lit(series), estimate=middle, ci_low=low, ci_high=high)
        for series, middle, low, high in (
            (OWN, *["own"] * 3),
            (FOREIGN, "foreign", "worst", "best"),
        )
    )
    frame = atlas.named(frame, pl.format("{} {}%", "series", pl.col("estimate").round(1)))
    y, title = (
        country_axis(atlas, rows["country"].to_list()),
        "Percent of score differences explained",
    )
    return intervals(frame, y, title, series=[OWN, FOREIGN], zero=True, width=460)


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    rows = of_country(_explained(study), code)
    # A country's own R² here is not from held-out schools, so in a few schools it can flatter.
    is_sound = pl.col("is_clear") & pl.col("country").is_in([*predictable(study)])
    if 2 * rows.filter(is_sound).height <= rows.height:
        return
    own, foreign = rows.select(pl.col("own", "foreign").median()).row(0)
    where = f"In {atlas.in_a_sentence(code)}" if code else "In the typical country"
    yield (
        f"{where}, its own simple model explains {own:z.0f}% of the differences in scores, and "
        f"another country's typically {f'{foreign:.0f}%' if foreign > 0 else 'none'}."
    )


FIGURE = Figure(
    "Does one country's model also work in another?",
    "Countries are compared by a simple model that adds up what each answer goes with, and ignores "
    "who skipped a question. The point for the other countries' models is the middle one, and any "
    "line runs from the worst to the best. At zero or less, a model explains nothing.",
    draw,
    findings=findings_of(findings, lambda study: study.transfer is not None, alike.not_compared),
    is_diagnostic=True,
)
