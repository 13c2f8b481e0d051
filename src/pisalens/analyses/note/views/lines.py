"""The figure of some tracks: lines over the years, or points side by side if there is one year."""

from collections.abc import Mapping

import polars as pl

from pisalens.analyses.note.answers import Answer
from pisalens.analyses.note.views.cells import Track
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, own_title, rows_axis
from pisalens.present.figures.estimates import valued_intervals
from pisalens.present.figures.over_years import lines_over_years

INTERVALS = "The bar through each point is its 95% interval: the range that chance allows."


def draw_tracks(
    part: Answer,
    atlas: Atlas,
    tracks: Mapping[str, Track],
    title: str,
    *,
    zero: bool = False,
    has_values: bool = True,
) -> Chart | None:
    """Draw the tracks under their names. `has_values` writes each estimate beside its point."""
    rows = [
        {
            "series": name,
            "name": name,
            "year": year,
            "estimate": cell.value,
            "ci_low": cell.low,
            "ci_high": cell.high,
            "value": cell.text,
            "text": cell.text if has_values else None,
            "tip": f"{name}, {year}: {cell.in_a_table}",
        }
        for name, track in tracks.items()
        for year, cell in track.known.items()
    ]
    if not rows:
        return None
    frame, country = pl.DataFrame(rows), atlas.name(part.country)
    names = frame["series"].unique(maintain_order=True).to_list()
    if frame["year"].n_unique() == 1:
        frame = frame.with_columns(text="value")
        drawn = valued_intervals(frame, rows_axis(names), title, zero=zero, width=380)
        return drawn.properties(title=f"{country}, {frame['year'][0]}")
    years = [year for track in tracks.values() for year in track.values]
    frame = frame if len(tracks) > 1 else frame.drop("series")
    drawn = lines_over_years(frame, title, years=years, zero=zero, width=300, height=180)
    # Its margins are those of a narrow figure, so that the values still have room on a phone.
    return drawn.properties(title=country, width=480)


def of_latest(drawn: Chart | None, part: Answer) -> Chart | None:
    """Name the year of a figure on one cycle, since its line on the data names them all."""
    if drawn is None:
        return None
    return drawn.properties(title=" · ".join(filter(None, [own_title(drawn), f"In {part.year}"])))
