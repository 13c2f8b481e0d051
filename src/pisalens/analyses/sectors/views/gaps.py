"""Countries in order of private schools' lead."""

import polars as pl

from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, RAW
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views import summary, words
from pisalens.analyses.sectors.views.phrases import what_lines_are
from pisalens.analyses.sectors.views.words import GAPS, country_gaps
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, country_axis, intervals, with_interval


def _sound_gaps(study: SectorsStudy) -> pl.DataFrame:
    return country_gaps(study).filter(pl.col("flag").is_null())


def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if (frame := _sound_gaps(study)).is_empty():
        return None
    order = frame.filter(gap=RAW).sort("estimate", descending=True)["country"].to_list()
    frame = atlas.named(frame, pl.format("{} {}", "series", with_interval(1)))
    series = [name for name in GAPS.values() if name in frame["series"]]
    title = "Private minus public, in score points"
    return intervals(frame, country_axis(atlas, order), title, series=series, zero=True)


def caption(study: SectorsStudy) -> str:
    gaps = _sound_gaps(study)
    count = gaps["country"].n_unique()
    sentences = [
        "Right of zero, private schools' students score higher. The sectors enrol different "
        "students, so the gap is also taken among students of similar background"
        + (", and then in schools of similar intake too." if LIKE_SCHOOLS in gaps["gap"] else "."),
        "The gaps count the students whose background is known, and none shows what a school "
        "itself brings about.",
        what_lines_are(study),
    ]
    if gaps.height < count * gaps["gap"].n_unique():
        sentences.append("A point is missing where too few schools can be compared.")
    if count > 1 and study.settings.by_design:
        sentences.append(
            "Among many countries, a few lines miss zero by chance. The findings allow for that, "
            "so they may count fewer."
        )
    return " ".join(sentences)


FIGURE = Figure(
    "Do private schools score higher than public ones?",
    caption,
    draw,
    findings=words.findings,
    leads=True,
    summary=summary.summary,
)
