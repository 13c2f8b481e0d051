"""Which themes predict best: in the picked country, and in all side by side."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.evidence import all_clearly_positive
from pisalens.analyses.predictors.picking import findings_of, has_several
from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.strength import (
    average_strengths,
    is_tested,
    over_countries,
    theme_strengths,
)
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import strengths
from pisalens.analyses.predictors.views.importance import where_first
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.heatmap import MOST_NAMED as MOST_COLUMNS


def _own(study: PredictorsStudy) -> pl.DataFrame:
    own = theme_strengths(study)
    assert own is not None, "Nothing is drawn or written without themes."
    return own


@once_per_study
def _average(study: PredictorsStudy) -> pl.DataFrame:
    return over_countries(_own(study))


def _columns(study: PredictorsStudy) -> list[str]:
    return _average(study)["variable"].head(MOST_COLUMNS).to_list()


def _has_grid(study: PredictorsStudy) -> bool:
    return study.themes is not None and has_several(study)


def draw_strongest(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.themes is None:
        return None
    return strengths.ranked_bars(_own(study), _average(study), study, atlas)


def caption_of_strongest(study: PredictorsStudy) -> str:
    themes = study.importance.drop_nulls("theme").select("variable", "theme")
    examples = average_strengths(study).join(themes, "variable", maintain_order="left").head(1)
    such = "".join(
        f": “{theme}” includes “{label}”, for example"
        for theme, label in examples.select("theme", "label").rows()
    )
    return (
        f"A theme is a group of questions{such}. Its importance is how much worse the predictions "
        f"get when all its answers are shuffled among the students. {strengths.bars_caption(study)}"
    )


def draw_by_country(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if not _has_grid(study):
        return None
    return strengths.grid(_own(study), _columns(study), strengths.axis_title(study), atlas)


def caption_by_country(study: PredictorsStudy) -> str:
    shading = "The darker a box, the better that theme predicts in that country."
    return f"{shading} {strengths.grid_caption(_own(study), _columns(study))}"


@once_per_study
def _clear_leaders(study: PredictorsStudy) -> dict[str, str]:
    """Find the countries where one theme leads all others, by every model and by refitting."""
    if study.refit_importance is None or study.theme_differences is None:
        return {}
    # Only each country's one theme that could be ahead of all is a test.
    rows = study.theme_differences.with_columns(
        least=pl.col("estimate").min().over("country", "theme")
    ).filter(pl.col("least") == pl.col("least").max().over("country"))
    return dict(all_clearly_positive(rows, "country", "theme").select("country", "theme").rows())


def leader(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    ranked = _own(study).filter(country=code) if code else _average(study)
    if not is_tested(study) or ranked.height < 2:
        return
    where = f"In {atlas.in_a_sentence(code)}" if code else "On average"
    if not (first := ranked.row(0, named=True))["is_clear"]:
        yield f"{where}, no theme clearly comes first."
        return
    opening = f"{where}, the theme “{first['label']}”"
    clear_in = [each for each, theme in _clear_leaders(study).items() if theme == first["label"]]
    if code in clear_in:
        yield f"{opening} clearly predicts best."
    elif len(rivals := ranked.filter("rivals_first")["label"]):
        yield f"{opening} comes first, but it is too close to “{rivals[0]}” to be sure."
    elif code and study.refit_importance is not None:
        yield f"{opening} comes first, but a stricter check leaves its lead in doubt."
    else:
        yield f"{opening} comes first."


def first_places(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    return where_first(_own(study), _average(study), atlas, code)


STRONGEST = Figure(
    "Which themes best predict achievement?",
    caption_of_strongest,
    draw_strongest,
    findings=findings_of(leader, lambda study: study.themes is not None),
)
BY_COUNTRY = Figure(
    "Do the same themes predict in every country?",
    caption_by_country,
    draw_by_country,
    stand_in="country_themes",
    findings=findings_of(first_places, _has_grid),
    has_narrow_layout=True,
)
