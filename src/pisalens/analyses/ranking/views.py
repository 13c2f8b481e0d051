"""How a ranking is shown: the countries in order of their mean, and who ranks about the same."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.ranking.standings import Standing, standings
from pisalens.analyses.statistic_axes import MEAN_AXES
from pisalens.engine.estimates import Row, counted
from pisalens.present.atlas import Atlas
from pisalens.present.cells import table_digits, with_se, without_empty_columns
from pisalens.present.estimate_findings import of_term
from pisalens.present.figures.base import Chart, Figure, chart, country_axis
from pisalens.present.figures.estimates import for_groups, valued_intervals, worded_rows
from pisalens.present.figures.picked import ALL_COUNTRIES, about
from pisalens.present.results import Result
from pisalens.present.sentences import (
    amount,
    average_among,
    beside_average,
    capitalised,
    clear_sign,
    digits_for,
    kind_of,
    ordinal,
    span,
)
from pisalens.present.terms import POINTS, unit_of_variable
from pisalens.present.views import TitledTable, Views

PEER_BAND = "#c6dbef"


def draw(result: Result, atlas: Atlas) -> Chart | None:
    if result.by:
        return None
    frame = worded_rows(MEAN_AXES, result, atlas).sort("estimate", descending=True)
    y = country_axis(atlas, frame["country"].to_list())
    drawn = valued_intervals(frame, y, frame["label"][0])
    if len(places := standings(result)) < 2:
        return drawn
    pairs = [
        (code, atlas.name(alike), f"Not clearly different from {atlas.in_a_sentence(code)}")
        for (code, _), own in places.items()
        for alike in (code, *own.peers, *_average_if_alike(result, code, atlas))
    ]
    peers = pl.DataFrame(pairs, ["country", "name", "meaning"], orient="row")
    of_first = about(peers.filter(country=peers["country"][0]), ALL_COUNTRIES)
    bands = chart(pl.concat([about(peers), of_first]), "name", "meaning")
    colour = alt.Fill("meaning:N", scale=alt.Scale(range=[PEER_BAND]), title=None)
    drawn.layer = [bands.mark_rect(opacity=0.45, aria=False).encode(y=y, fill=colour), *drawn.layer]
    return drawn


def _average_if_alike(result: Result, code: str, atlas: Atlas) -> list[str]:
    """The average has a row too, which is shaded where the finding calls it not different."""
    if (average := average_among(result.rows, atlas)) is None:
        return []
    difference = next(row for row in result.rows if row.country == code).minus(average, "")
    return [average.country] if difference.is_sound and not clear_sign(difference) else []


def caption(result: Result) -> str:
    text = "Each point is a mean, and its line the 95% interval."
    if len(standings(result)) < 2:
        return text
    return (
        f"{text} Each country tested only a sample, so the order of close neighbours could be "
        "chance."
    )


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    places, label = standings(result), MEAN_AXES.wordings(result)["mean"].label
    own = [places.get((row.country, row.group)) for row in result.rows]
    if len({code for code, _ in places}) < 2:
        own = [None] * len(own)
    frame = with_se(result.table, table_digits(result.rows)["mean"]).select(
        pl.Series("Rank", [each and each.rank for each in own], pl.Int64),
        "country",
        *result.by,
        pl.col("text").alias(f"{label} (standard error)"),
        pl.Series("Possible ranks", [e and span(e.best, e.worst) for e in own], pl.String),
        *counted(result.respondents),
        pl.Series("Not clearly different from", [_names(each, atlas) for each in own], pl.String),
    )
    title = f"{label}s, highest first" if any(own) else label
    yield TitledTable(title, without_empty_columns(frame))


def _names(standing: Standing | None, atlas: Atlas) -> str | None:
    if standing is None:
        return None
    return ", ".join(map(atlas.name, standing.peers)) or "None"


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    if result.by:
        return
    places, rows = standings(result), {row.country: row for row in result.rows}
    wording = MEAN_AXES.wordings(result)["mean"]
    code = atlas.sole_country or atlas.sole_among([code for code, _ in places])
    if code and code not in rows:
        yield capitalised(
            f"{atlas.in_a_sentence(code)} is not ranked: too few of its "
            f"{' or '.join(counted(result.respondents))} have a result."
        )
    elif code:
        yield from _of_country(result, rows[code], places[code, ()], len(places), atlas)
    elif places and all(len(own.peers) == len(places) - 1 for own in places.values()):
        kind = kind_of(code for code, _ in places)
        yield f"The {wording.label.lower()}s of the {len(places)} {kind} cannot be told apart."
    elif places:
        yield from of_term(result.rows, wording, atlas)
        (first, _), top = next(iter(places.items()))
        if top.peers:
            yield capitalised(
                f"{atlas.in_a_sentence(first)} is not clearly ahead of "
                f"{atlas.listed(top.peers, len(top.peers))}."
            )


def _of_country(
    result: Result, row: Row, standing: Standing, count: int, atlas: Atlas
) -> Iterator[str]:
    digits, name = digits_for(result.rows), atlas.in_a_sentence(row.country)
    if unit_of_variable(result) == POINTS:
        mean, interval = amount(row, digits).split(" ", 1)
        who = result.respondents.plural.capitalize()
        text = f"{who} in {name} score {mean} on average {interval}"
    else:
        text = f"In {name}, the mean is {amount(row, digits)}"
    text += f"{beside_average(row, average_among(result.rows, atlas), atlas, digits)}."
    caveat = ""
    if withheld := result.withheld.get(row.country):
        caveat = f" The OECD withholds this from its trends,{withheld.flag.partition(',')[2]}."
    if count < 2:
        yield text + caveat
        return
    kind = kind_of(own.country for own in result.rows if own.country in atlas.names)
    text += f" That ranks {ordinal(standing.rank)} of {count} {kind}"
    if standing.peers:
        text += (
            f"; chance allows any rank from {ordinal(standing.best)} to {ordinal(standing.worst)}"
        )
    yield f"{text}.{caveat}"
    if standing.peers:
        peers = atlas.listed(standing.peers, len(standing.peers))
        yield capitalised(f"{name} is not clearly different from {peers}.")
    else:
        yield capitalised(
            f"{name} differs clearly from {'the other' if count == 2 else 'each of the others'}."
        )


VIEWS = Views(
    figures={
        "ranking": Figure(
            "How high are the results?", caption, draw, findings=findings, leads=True
        ),
        "estimates": for_groups(MEAN_AXES),
    },
    tables=tables,
)
