"""How a note is shown: one section for each of its questions."""

from collections.abc import Callable, Iterable

from pisalens.analyses.note.answers import Followed, Standing
from pisalens.analyses.note.views import change, gaps, methods, other_domains, predicted, standing
from pisalens.analyses.papers import BAYIRLI
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import nothing
from pisalens.present.views import Views


def title(part: Standing, atlas: Atlas) -> str:
    return f"Country note: {atlas.name(part.country)}"


def _of_gap(
    view: gaps.GapView,
    section: str,
    figure: str,
    written: Callable[[Followed], Iterable[str]] = nothing,
) -> Views[Followed]:
    figures = {f"gap_by_{view.grouping.question}": view.figure(figure)}
    return Views(section=section, figures=figures, tables=view.tables, methods=written)


STANDING = Views(
    section="Where does the country stand?",
    figures={"standing": standing.FIGURE},
    tables=standing.tables,
    methods=methods.of_standing,
    is_about_focus=True,
    is_for_editing=True,
    title=title,
)
MEAN = Views(
    section="Has the mean score changed?",
    figures={"mean_trend": change.MEAN_FIGURE},
    tables=change.mean_tables,
    methods=methods.of_changes,
)
OTHER_DOMAINS = Views(
    section="What of the other subjects?",
    figures={"other_subjects": other_domains.FIGURE},
    tables=other_domains.tables,
)
LEVELS = Views(
    section="How many students are low or top performers?",
    figures={"level_trends": change.LEVELS_FIGURE},
    tables=change.level_tables,
)
PERCENTILES = Views(
    section="Did the weakest and the strongest move alike?",
    figures={"percentile_trends": change.SPREAD_FIGURE},
    tables=change.spread_tables,
)
SEX = _of_gap(
    gaps.BY_SEX, "Do girls and boys differ?", "The gap between girls and boys", methods.of_gaps
)
BACKGROUND = _of_gap(
    gaps.BY_BACKGROUND, "How much does background matter?", "The most and the least advantaged"
)
IMMIGRANT = _of_gap(
    gaps.BY_IMMIGRATION,
    "How do students with an immigrant background fare?",
    "The gap by immigrant background",
)
SECTOR = _of_gap(
    gaps.BY_SECTOR,
    "Do private and public schools differ?",
    "The gap between private and public schools",
)
PREDICTED = Views(
    section="What predicts achievement?",
    figures={"directions": predicted.FIGURE, "most_alike": predicted.ALIKE_FIGURE},
    tables=predicted.tables,
    methods=methods.of_predictors,
    references=(BAYIRLI,),
)
SOURCES = Views(
    section="Where the questions come from", tables=methods.sources, methods=methods.of_sources
)
