"""How proficiency levels are shown: to the left and to the right of the baseline."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import altair as alt
import polars as pl

from pisalens.analyses.statistic_axes import AXES
from pisalens.engine.groups import Scale
from pisalens.present.atlas import Atlas
from pisalens.present.cells import named_cells, pivot_terms, sole_place
from pisalens.present.estimate_findings import estimate_findings, of_term
from pisalens.present.figures.base import (
    INK,
    WIDTH,
    Chart,
    Figure,
    chart,
    country_axis,
    legend_columns,
    reference_line,
    row_height,
    rows_axis,
    with_interval,
)
from pisalens.present.figures.estimates import estimates_figure, left_out
from pisalens.present.results import Result
from pisalens.present.sentences import (
    average_among,
    beside_average,
    digits_for,
    in_place,
    interval_words,
    sound_by_country,
)
from pisalens.present.views import TitledTable, Views

BELOW = ["#7f2704", "#a63603", "#d94801", "#f16913", "#fdae6b"]
ABOVE = ["#c6dbef", "#9ecae1", "#4292c6", "#2171b5", "#08306b"]
LEVELS = AXES["levels"]


def draw(result: Result, atlas: Atlas) -> Chart | None:
    frame = named_cells(result, atlas, pl.format("{} {}", "term", with_interval(1, "%")))
    if (scale := result.scale) is None or frame.is_empty():
        return None
    low = frame.filter(term=scale.below_baseline).select("country", "name", low="estimate")
    y = rows_axis(low["name"].to_list())
    if frame["series"].n_unique() < 2:
        y = country_axis(atlas, low.sort("low")["country"].to_list())
    parts = frame.filter(pl.col("term").is_in(scale.names))
    parts = parts.join(low, on=["country", "name"], maintain_order="left")
    end = pl.col("estimate").cum_sum().over("name") - pl.col("low")
    parts = parts.with_columns(start=end - pl.col("estimate"), end=end)
    shades = BELOW[-scale.baseline :] + ABOVE[scale.baseline - len(scale.names) :]
    colour = alt.Color(
        "term:N",
        scale=alt.Scale(domain=scale.names, range=shades),
        legend=alt.Legend(title=None, columns=min(legend_columns(scale.names), 5)),
    )
    x = alt.X(
        "start:Q",
        title="Percent short of basic skills (left), and with them (right)",
        scale=alt.Scale(padding=26, nice=False),
        axis=alt.Axis(labelExpr="abs(datum.value)", tickCount=8),
    )
    bars = chart(parts, "name", "start", "end", "term", "tip").mark_bar()
    digits = digits_for(r for r in result.rows if r.term == scale.below_baseline and r.is_sound)
    texts = pl.Series("text", [f"{value:.{digits}f}%" for value in low["low"]])
    values = chart(low.with_columns(texts, start=-pl.col("low")), "name", "start", "text")
    values = values.mark_text(align="right", dx=-3, color=INK, fontSize=10, aria=False)
    return alt.layer(
        bars.encode(x=x, x2="end:Q", y=y, color=colour),
        values.encode(x=x, y=y, text="text:N"),
        reference_line(0),
    ).properties(
        title=sole_place(frame, atlas),
        width=WIDTH,
        height=max(row_height(low.height) * low.height, 28),
    )


def caption(result: Result) -> str:
    who = result.respondents.plural
    text = (
        f"The survey cuts its scale into levels: the higher the level, the harder the tasks that "
        f"{who} can do. Each bar holds all of the {who}."
    )
    if scale := result.scale:
        text += (
            f" Those left of the line, whose percentage is written there, do not reach "
            f"{_named(scale.names[scale.baseline])}, which stands for basic skills and starts at "
            f"{scale.bounds[scale.baseline - 1]:.0f} points."
        )
    return f"{text} {left_out(result)}".strip()


def _named(level: str) -> str:
    return f"the {level}" if level.endswith("benchmark") else level


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    headings = {term: own.label for term, own in LEVELS.wordings(result).items()}
    frame = pivot_terms(result, headings, 1, atlas)
    yield TitledTable("Percent at each level (standard error)", frame)
    if result.scale:
        yield TitledTable("What the levels mean", _meanings(result.scale))


def _meanings(scale: Scale) -> pl.DataFrame:
    rows = []
    for place, name in enumerate(scale.names):
        scores = f"From {scale.bounds[place - 1]:.0f}" if place else f"Under {scale.bounds[0]:.0f}"
        meaning = "Basic skills" if place == scale.baseline else "More than basic skills"
        if place < scale.baseline:
            meaning = "Low performers, short of basic skills"
        elif place >= scale.top:
            meaning = "Top performers, who can do the hardest tasks"
        rows.append((name, scores, meaning))
    return pl.DataFrame(rows, ["Level", "Score", "Meaning"], orient="row")


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    if (scale := result.scale) is None:
        return
    code, low = atlas.sole_country, scale.below_baseline
    if result.by or (code and code not in sound_by_country(result, low)):
        yield from estimate_findings(LEVELS, result, atlas)
        return
    wordings, who = LEVELS.wordings(result), result.respondents.plural
    top = next(term for term, own in wordings.items() if own.is_key and term != low)
    claims = {low: f"fall short of basic skills (b{low[1:]})", top: f"are top performers ({top})"}
    for term, claim in claims.items():
        rows = sound_by_country(result, term)
        if not (own := rows.get(code or "")):
            yield from of_term([*rows.values()], wordings[term], atlas)
            continue
        digits, average = digits_for(rows.values()), average_among(rows.values(), atlas)
        beside = beside_average(own, average, atlas, digits, "%").replace(",", ", a share", 1)
        yield (
            f"{in_place(own.country, atlas)}, {own.pooled[0]:.{digits}f}% of {who} "
            f"{interval_words(own, '%', digits)} {claim}{beside}."
        )


def _of_own_bounds(result: Result, atlas: Atlas) -> Iterable[str]:
    return () if result.scale else estimate_findings(LEVELS, result, atlas)


VIEWS = Views(
    figures={
        "levels": Figure(
            "How many lack basic skills, and how many excel?",
            caption,
            draw,
            findings=findings,
            leads=True,
        ),
        "estimates": replace(estimates_figure(LEVELS), findings=_of_own_bounds),
    },
    tables=tables,
)
