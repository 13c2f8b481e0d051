"""From a result to its charts, and from a chart to SVG, PDF or PNG."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import altair as alt
from altair.utils.schemapi import debug_mode

from pisalens.errors import InputError, choose, listing
from pisalens.files import atomic
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, finish, own_title
from pisalens.present.figures.picked import for_country
from pisalens.present.per_variable import by_variable, named
from pisalens.present.rendering import FORMATS, Specification, render
from pisalens.present.report import Document, Part
from pisalens.present.results import Study
from pisalens.present.views import views_of

VEGA_LITE = ".".join(alt.SCHEMA_VERSION.lstrip("v").split(".")[:2])


@dataclass(frozen=True)
class Drawn:
    name: str
    title: str
    caption: str
    chart: Chart


def plot(result: Part | Document, figure: str | None = None, *, focus: str | None = None) -> Chart:
    """Draw one of a result's figures, by default its first. `focus` marks a country."""
    report = Document.of(result, focus)
    known = {name: each for part in report.parts for name, each in views_of(part).figures.items()}
    wanted = choose("figure", figure, known) if figure else None
    for name in [wanted, known[wanted].stand_in] if wanted else [None]:
        for part in report.parts:
            if drawn := next(charts(part, report, name), None):
                return drawn.chart
    reasons = " ".join(report.notes[-2:])
    raise InputError(f"There is nothing to draw for {wanted or listing(known)}. {reasons}".strip())


def charts(part: Part, report: Document, only: str | None = None) -> Iterator[Drawn]:
    """Draw every figure that has something to show, for the country in focus."""
    for drawn in charts_for_any_country(part, report, only):
        if (own := for_country(drawn.chart, report.focus)) is not None:
            yield replace(drawn, chart=own)


def charts_for_any_country(
    part: Part, report: Document, only: str | None = None, *, is_narrow: bool = False
) -> Iterator[Drawn]:
    """Draw every figure that has something to show, with what it shows for each country."""
    atlas, any_drawn = replace(report.atlas, is_narrow=is_narrow), False
    for name, figure in views_of(part).figures.items():
        if only not in (None, name) or (figure.is_fallback and any_drawn):
            continue
        with debug_mode(False):  # Checking each piece against the schema takes longer than drawing.
            if (drawn := _draw(figure, part, atlas)) is None:
                continue
            title, subject = _titles(figure, part)
            source = " · ".join(filter(None, [subject, report.run.source, report.run.scope]))
            drawn = finish(drawn, title, source)
        any_drawn = True
        yield Drawn(name, title, figure.caption_for(part), drawn)


def _draw(figure: Figure[Part], part: Part, atlas: Atlas) -> Chart | None:
    """Draw the figure, with a panel for each variable if the result has several."""
    panels = []
    for name, own in by_variable(part).items():
        drawn = figure.draw(own, atlas)
        if not name:
            return drawn
        if drawn is not None:
            heading = " · ".join(filter(None, [named(part, name), own_title(drawn)]))
            title = alt.Title(heading, fontSize=13, anchor="start", frame="bounds", offset=8)
            panels.append(drawn.properties(title=title))
    if not panels:
        return None
    stack = alt.vconcat(*panels, spacing=30)
    return stack.resolve_scale(color="independent", shape="independent", yOffset="independent")


def _titles(figure: Figure[Part], part: Part) -> tuple[str, str]:
    """Find the figure's title, and the subject that is named below it."""
    if isinstance(part, Study):
        return figure.title, part.domain_label
    if not figure.title:
        return part.title, ""
    return figure.title, part.title.rpartition(":")[0]


def specify(chart: Chart) -> Specification:
    with debug_mode(False):
        return Specification(chart.to_dict(validate=False), VEGA_LITE)


def to_svg(chart: Chart) -> str:
    return render(specify(chart))["svg"].decode()


def figure_format(path: Path) -> str:
    return choose("figure format", path.suffix.lstrip("."), FORMATS)


def save_chart(chart: Chart, path: Path) -> None:
    (content,) = render(specify(chart), [figure_format(path)]).values()
    with atomic(path) as draft:
        draft.write_bytes(content)
