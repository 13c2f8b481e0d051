"""What study 1's figures and findings share, so that they follow the picked country."""

from collections.abc import Callable, Iterable, Sequence

import altair as alt

from pisalens.analyses.predictors.reading.words import absence, country_in_question
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart
from pisalens.present.figures.picked import ALL_COUNTRIES, per_country

INTERVALS = "Thin lines are 95% intervals"
Findings = Callable[[PredictorsStudy, Atlas], Iterable[str]]
AboutCountry = Callable[[PredictorsStudy, Atlas, str | None], Iterable[str]]
"""It writes about one country of the study, or about all for None."""


def findings_of(
    write: AboutCountry,
    is_drawn: Callable[[PredictorsStudy], bool] = lambda _: True,
    why_absent: Callable[[PredictorsStudy, str, Atlas], str] = absence,
) -> Findings:
    """Make a figure's findings, which tell a picked country that it lacks why that is."""

    def findings(study: PredictorsStudy, atlas: Atlas) -> Iterable[str]:
        if not is_drawn(study):
            return []
        code = country_in_question(study, atlas)
        why = why_absent(study, code, atlas) if code else ""
        return [why] if why else write(study, atlas, code)

    return findings


def has_several(study: PredictorsStudy) -> bool:
    return study.sample.height > 1


def in_turn(versions: Sequence[Chart], atlas: Atlas, otherwise: str, note: str = "") -> Chart:
    """Join the version for a picked country and that for all, which is headed by `otherwise`.

    The `note` follows a country's name, since a caption must be true of both versions.
    """
    titles = {code: " · ".join(filter(None, [atlas.name(code), note])) for code in atlas.names}
    joined = alt.vconcat(*versions).resolve_scale(color="independent", shape="independent")
    return joined.properties(title=per_country(titles | {ALL_COUNTRIES: otherwise}))
