"""How the comparison of public and private schools is shown."""

from dataclasses import replace

from pisalens.analyses.papers import NEUMAN
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views import (
    bands,
    correlations,
    density,
    gaps,
    grade_words,
    histograms,
    intake,
    isolation,
    methods,
    over_time,
    overlap,
    tables,
)
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, own_title
from pisalens.present.views import Views


def _of_latest(figure: Figure[SectorsStudy]) -> Figure[SectorsStudy]:
    """Make a figure of one cycle show the latest of several, and say so."""

    def draw(study: SectorsStudy, atlas: Atlas) -> Chart | None:
        drawn = figure.draw(study.latest, atlas)
        if drawn is None or len(study.cycles) == 1:
            return drawn
        words = (own_title(drawn), f"{study.years[-1]} only")
        return drawn.properties(title=", ".join(filter(None, words)))

    summary = figure.summary
    return replace(
        figure,
        summary=summary and (lambda study, atlas: summary(study.latest, atlas)),
        draw=draw,
        caption=lambda study: figure.caption_for(study.latest),
        findings=lambda study, atlas: figure.findings(study.latest, atlas),
    )


VIEWS = Views(
    section="Public and private schools",
    figures={
        "sector_gaps": _of_latest(gaps.FIGURE),
        "intake": _of_latest(intake.FIGURE),
        "bands": _of_latest(bands.FIGURE),
        "segregation": _of_latest(isolation.FIGURE),
        "segregation_over_time": over_time.COURSE,
        "segregation_changes": over_time.CHANGES,
        "segregation_and_results": over_time.BESIDE_RESULTS,
        "overlap": _of_latest(overlap.FIGURE),
        "sector_histograms": _of_latest(histograms.FIGURE),
        "thirds": _of_latest(histograms.THIRDS),
        "density": _of_latest(density.FIGURE),
        "correlations": _of_latest(correlations.FIGURE),
    },
    tables=tables.tables,
    findings=lambda study, atlas: grade_words.findings(study.latest, atlas),
    methods=methods.methods,
    references=(NEUMAN,),
)
