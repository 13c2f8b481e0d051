"""Where the country stands: its mean, its rank and its peers, beside the average."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import altair as alt
import polars as pl

from pisalens.analyses.note.answers import MEAN, Standing
from pisalens.analyses.note.standing import CENTRE, DIFFERENCE, PEER, PUBLISHED
from pisalens.analyses.note.views.cells import Cell, explained
from pisalens.analyses.note.views.lines import INTERVALS, of_latest
from pisalens.analyses.note.views.phrases import joined
from pisalens.analyses.ranking import views as ranking
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import GREY, INK, Chart, Figure, chart, intervals, rows_axis
from pisalens.present.sentences import capitalised, kind_of, ordinal
from pisalens.present.views import TitledTable


@dataclass(frozen=True)
class Place:
    """The country's cells in the table `standing`."""

    mean: Cell
    own: dict[str, Any]
    """Its row, with the ranks."""
    average_name: str = ""
    average: Cell | None = None
    difference: Cell | None = None
    published: float | None = None
    """The publisher's own average, which stands in where the data have none."""

    @classmethod
    def of(cls, part: Standing) -> Self:
        rows = part.standing.to_dicts()
        own = next(row for row in rows if row["country"] == part.country)
        mean, last = Cell.of(own, False, False), rows[-1]
        if last["term"] == PUBLISHED:
            return cls(mean, own, last["country"], published=last["estimate"])
        if last["term"] != DIFFERENCE:
            return cls(mean, own)
        average, difference = Cell.of(rows[-2], False, False), Cell.of(last, False, True)
        return cls(mean, own, part.average_name, average, difference)

    @property
    def is_beside_an_estimate(self) -> bool:
        """Whether the published figure has an error, which is not known here."""
        return self.published is not None and self.average_name != CENTRE

    @property
    def beside_average(self) -> str:
        """The words that go on from the mean, after a comma."""
        mean, name = self.mean, self.average_name
        if self.published is not None:
            side = (mean.low > self.published) - (mean.high < self.published)
            words = {1: "above", -1: "below", 0: "not clearly different from"}[side]
            source = " as published" if self.is_beside_an_estimate else ""
            return f", {words} {name}{source} ({self.published:g})"
        if not (self.average and (difference := self.difference)):
            return ""
        if not difference.sign:
            return f", not clearly different from {name} ({self.average.text})"
        is_even = difference.follows_from(mean.text, self.average.text)
        rounding = "" if is_even else "; the difference is worked out before rounding"
        side_word = "above" if difference.sign > 0 else "below"
        return f", which is {difference.size} {side_word} {name} ({self.average.text}){rounding}"

    def cells(self) -> dict[str, str]:
        """Write all that the sentences quote, by its heading."""
        cells = {"Mean score": self.mean.in_a_table}
        if self.published is not None:
            source = ", as published" if self.is_beside_an_estimate else ""
            cells[f"{capitalised(self.average_name)}{source}"] = f"{self.published:g}"
        if self.average and self.difference:
            cells[capitalised(self.average_name)] = self.average.in_a_table
            cells["Difference from that average"] = self.difference.in_a_table
        if self.own["rank"]:
            cells["Rank"] = f"{self.own['rank']} of {self.own['ranked']}"
            ends = dict.fromkeys(str(self.own[end]) for end in ("best_rank", "worst_rank"))
            cells["Ranks that chance allows"] = " to ".join(ends)
        return cells


def _among(part: Standing) -> str:
    return "chosen for this note" if part.is_among_chosen else "in these data"


def rank_sentence(part: Standing, atlas: Atlas) -> str:
    own = Place.of(part).own
    if not own["rank"]:
        return ""
    name = capitalised(atlas.in_a_sentence(part.country))
    kind = kind_of(part.standing.drop_nulls("rank")["country"])
    opening = f"{name} ranks {ordinal(own['rank'])} of the {own['ranked']} {kind} {_among(part)}"
    if own["best_rank"] == own["worst_rank"]:
        return f"{opening}."
    return (
        f"{opening}; allowing for chance, it could be anywhere from {ordinal(own['best_rank'])} to "
        f"{ordinal(own['worst_rank'])}."
    )


def findings(part: Standing, atlas: Atlas) -> Iterator[str]:
    place, name = Place.of(part), atlas.in_a_sentence(part.country)
    alone = (
        "No other country was chosen"
        if part.is_among_chosen
        else "These data hold no other country"
    )
    yield joined(
        f"In {part.year}, students in {name} scored {place.mean.text} points on average in "
        f"{part.domain_in_a_sentence}{place.beside_average}.",
        rank_sentence(part, atlas) or f"{alone}, so there is no rank.",
        part.caveat,
    )
    if place.is_beside_an_estimate:
        yield (
            "The published figure comes without a margin of error here, so this comparison allows "
            f"for chance only in the score of {name}."
        )
    if not place.own["rank"]:
        return
    if (peers := part.standing.filter(beside_focus=PEER)["country"]).len():
        yield f"Its score cannot be told from that of {atlas.listed(peers, len(peers))}."
    else:
        yield f"Its score is clearly different from that of every other country {_among(part)}."


def draw(part: Standing, atlas: Atlas) -> Chart | None:
    place, name = Place.of(part), atlas.name(part.country)
    if place.own["rank"]:
        return of_latest(ranking.draw(part.ranking, atlas), part)
    own = part.standing.head(1).with_columns(
        name=pl.lit(name), tip=pl.lit(f"{name}: {place.mean.in_a_table}")
    )
    points = intervals(own, rows_axis([name]), "Mean score", width=480)
    written = chart(own.with_columns(text=pl.lit(place.mean.text)), "estimate", "text")
    layers: list[Chart] = [
        points,
        written.mark_text(dy=-12, color=INK).encode(x="estimate:Q", text="text:N"),
    ]
    if place.published is not None:
        label = f"{capitalised(place.average_name)}: {place.published:g}"
        line = chart(pl.DataFrame({"at": [place.published], "text": [label]})).encode(x="at:Q")
        align, dx = ("right", -5) if place.published > place.mean.value else ("left", 5)
        layers += [
            line.mark_rule(color=GREY, strokeDash=[4, 3]),
            line.mark_text(align=align, dx=dx, dy=14, color=INK).encode(text="text:N"),  # type: ignore[arg-type]
        ]
    return of_latest(alt.layer(*layers).properties(height=56), part)


def caption(part: Standing) -> str:
    if part.standing["rank"].count():
        return ranking.caption(part.ranking)
    return f"The point is the mean score. {INTERVALS}"


def tables(part: Standing, atlas: Atlas) -> Iterator[TitledTable]:
    cells, name = Place.of(part).cells(), atlas.name(part.country)
    frame = pl.DataFrame({"Measure": [*cells], f"{name}, {part.year}": [*cells.values()]})
    yield explained("The standing in brief", frame)
    ranked = part.standing.filter(pl.col("rank").is_not_null(), term=MEAN)
    means = [Cell.of(row, False, False).in_a_table for row in ranked.iter_rows(named=True)]
    yield TitledTable(
        f"Every country's mean score in {part.year}, with its 95% interval",
        ranked.select(
            "country",
            "rank",
            pl.Series("Mean score", means, pl.String),
            pl.col("beside_focus").alias(f"Beside {atlas.in_a_sentence(part.country)}"),
        ),
    )


FIGURE = Figure("Mean score in the latest cycle", caption, draw, findings=findings, leads=True)
