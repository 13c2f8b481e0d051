"""What all figures share: their colours, their data and their common marks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import altair as alt
import polars as pl
from altair.typing import Optional

from pisalens.present.atlas import Atlas
from pisalens.present.figures.picked import ABOUT, map_text, per_country, picked_name
from pisalens.text import UNPRINTABLE, printable

Chart = (
    alt.Chart
    | alt.LayerChart
    | alt.FacetChart
    | alt.ConcatChart
    | alt.HConcatChart
    | alt.VConcatChart
)
Subject = TypeVar("Subject")
"""The kind of result that is shown."""

# Okabe and Ito's colours, then Paul Tol's: all tell apart under the common colour-vision
# deficiencies.
COLOURS = [
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#D55E00",
    "#56B4E9",
    "#332288",
    "#999933",
    "#882255",
    "#44AA99",
    "#DDCC77",
    "#555555",
]
INK, GREY, PALE, ACCENT = "#1f2933", "#7b8794", "#e4e7eb", "#D55E00"
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
WIDTH = 560
NARROW_WIDTH = 340
"""The room on a phone for a whole figure, with its labels."""


def nothing(*_: object) -> tuple[()]:
    """The default for each part of a view that an analysis need not supply."""
    return ()


@dataclass(frozen=True)
class Figure(Generic[Subject]):
    title: str
    """If it is empty, the figure takes the title of the result."""
    caption: str | Callable[[Subject], str]
    """It tells how to read the figure. A function can leave out what this result does not show."""
    draw: Callable[[Subject, Atlas], Chart | None]
    """It gives None where the result has nothing to show."""
    stand_in: str = ""
    """The figure that `plot` gives in its place if it has nothing to show."""
    is_fallback: bool = False
    """Whether it is drawn only if none of the figures before it is."""
    findings: Callable[[Subject, Atlas], Iterable[str]] = nothing
    """It writes the answers that stand beside the figure, about the focus if there is one."""
    leads: bool = False
    """Whether the first of its findings is also among the few that open the page."""
    summary: Callable[[Subject, Atlas], str] | None = None
    """It writes a shorter sentence, or an empty one, to open the page in that finding's place."""
    is_diagnostic: bool = False
    """Whether it checks a method, and so follows the methods on the page."""

    has_narrow_layout: bool = False
    """Whether `draw` reads `Atlas.is_narrow`. The page fits any other figure to a phone itself."""
    section: str = ""
    """The heading that it stands under on the page, if not that of its `Views`."""

    def caption_for(self, subject: Subject) -> str:
        return self.caption if isinstance(self.caption, str) else self.caption(subject)


def country_axis(atlas: Atlas, order: Sequence[str]) -> alt.Y:
    """Put countries down the side, in the order of their codes here, with the focus in bold."""
    names = [atlas.name(code) for code in order]
    is_focus = {"field": "value", "equal": picked_name(atlas)}
    weight = {"condition": {"test": is_focus, "value": "bold"}, "value": "normal"}
    axis = alt.Axis(title=None, ticks=False, domain=False, labelFontWeight=weight)
    return alt.Y("name:N", scale=alt.Scale(domain=names), axis=axis)


def rows_axis(names: Sequence[str] | None = None) -> alt.Y:
    """Put the values of the column `name` down the side, in this order or in that of the rows."""
    axis = alt.Axis(title=None, ticks=False, domain=False)
    if names is None:
        return alt.Y("name:N", sort=None, axis=axis)
    return alt.Y("name:N", scale=alt.Scale(domain=list(names)), axis=axis)


def chart(frame: pl.DataFrame, *columns: str) -> alt.Chart:
    """Start a chart that holds only the named columns, or all, inline and to six digits."""
    owners = frame.get_column(ABOUT, default=None)
    frame = frame.select(*dict.fromkeys(columns)) if columns else frame
    frame = frame.with_columns(
        pl.col(pl.Float64).round_sig_figs(6),
        *(_printable_column(column) for column in frame if column.dtype == pl.String),
    )
    if owners is None:
        rows = frame.write_json()
    else:
        parts = frame.with_columns(owners).partition_by(ABOUT, as_dict=True, include_key=False)
        rows = per_country({str(code): part.write_json() for (code,), part in parts.items()})
    # As one string, which Altair does not walk through each time that it copies a chart.
    drawn = alt.Chart({"values": rows, "format": {"type": "json"}})
    if "tip" not in frame.columns:
        return drawn
    # Altair takes 5 ms to find the class for a channel that is given as a string.
    return drawn.encode(tooltip=alt.Tooltip("tip:N"), description=alt.Description("tip:N"))


def _printable_column(column: pl.Series) -> pl.Series:
    odd = column.filter(column.str.contains(UNPRINTABLE)).unique()
    return column.replace({text: printable(text) for text in odd}) if len(odd) else column


def with_interval(digits: int, unit: str = "") -> pl.Expr:
    """Write `estimate (low to high)` as text."""
    value, low, high = (pl.col(name).round(digits) for name in ("estimate", "ci_low", "ci_high"))
    return pl.format("{}" + unit + " ({} to {})", value, low, high)


def intervals(
    frame: pl.DataFrame,
    y: alt.Y,
    title: str | None,
    *,
    series: Sequence[str] = (),
    zero: bool = False,
    log: bool = False,
    width: int = WIDTH,
) -> alt.LayerChart:
    """Draw estimates with their intervals: a row per `name`, side by side for each `series`.

    With `log`, the axis is logarithmic, and the line that `zero` asks for is at one.
    """
    is_about_one = ABOUT in frame.columns
    if not is_about_one and frame["name"].n_unique() == 1 and len(series) > 1:
        rows_of = rows_axis(series)
        renamed = frame.with_columns(name="series")
        drawn = intervals(renamed, rows_of, title, zero=zero, log=log, width=width)
        return drawn.properties(title=frame["name"][0])
    rows = frame["name"].n_unique()
    if is_about_one:
        rows = max(frame.group_by(ABOUT).agg(pl.col("name").n_unique())["name"], default=0)
    step = (
        row_height(rows)
        if len(series) < 2
        else max(row_height(rows), (7 if rows < 20 else 4) * len(series) + 7)
    )
    columns = ["name", "estimate", "ci_low", "ci_high", "tip"]
    if series:
        columns.append("series")
    base = chart(frame, *columns).encode(y=y, color=alt.ColorValue(COLOURS[0]))
    shape: Optional[alt.Shape] = alt.Undefined
    if series:
        scale, legend = (
            alt.Scale(domain=list(series)),
            alt.Legend(title=None, columns=legend_columns(series)),
        )
        base = base.encode(
            color=alt.Color(
                "series:N", scale=alt.Scale(domain=list(series), range=COLOURS), legend=legend
            ),
            yOffset=alt.YOffset("series:N", scale=alt.Scale(domain=list(series), paddingOuter=0.6)),
        )
        shape = alt.Shape("series:N", scale=scale, legend=legend)
    x = alt.X(
        "ci_low:Q",
        title=title,
        scale=alt.Scale(zero=zero, padding=6),
        axis=alt.Axis(tickCount=max(width // 80, 3)),
    )
    if log:
        x = _ratio_axis(frame, title)
    layers = [
        base.mark_rule(strokeWidth=1.3, opacity=0.75).encode(x=x, x2=alt.X2("ci_high:Q")),
        base.mark_point(filled=True, opacity=1, size=26 if series and rows >= 20 else 46).encode(
            x=alt.X("estimate:Q"), shape=shape
        ),
    ]
    if zero:
        layers.insert(0, reference_line(1 if log else 0))
    # Each country has its own number of rows.
    height = alt.Step(step, **{"for": "position"}) if is_about_one else max(step * rows, 28)
    return alt.LayerChart(layer=layers, width=width, height=height)


def _ratio_axis(frame: pl.DataFrame, title: str | None) -> alt.X:
    """Make a logarithmic axis, whose ticks lie as far above one as below it."""
    ends = frame.select(pl.max_horizontal(1 / pl.col("ci_low"), "ci_high").max()).item()
    above = [1.1, 1.25, 1.5, 2] if ends < 2.5 else [2, 5, 10, 20, 50, 100, 1000]
    ticks = sorted({1, *above, *(round(1 / tick, 3 if tick > 100 else 2) for tick in above)})
    if ends < 1.25:
        # So near one, as for a point of a score, even steps are as good as even ratios.
        steps = (size * 10.0**power for power in range(-5, 0) for size in (1, 2, 5))
        step = next(each for each in steps if 4 * each > ends - 1)
        ticks = [round(1 + count * step, 5) for count in range(-4, 5)]
    axis = alt.Axis(values=ticks, format=".6~g", labelOverlap="greedy")
    return alt.X(
        "ci_low:Q", title=title, scale=alt.Scale(type="log", nice=False, padding=8), axis=axis
    )


def reference_line(x: float) -> alt.Chart:
    return (
        chart(pl.DataFrame({"at": [float(x)]}))
        .mark_rule(color=GREY, aria=False)
        .encode(x=alt.X("at:Q"))
    )


def row_height(rows: int) -> int:
    return 24 if rows <= 8 else 18 if rows <= 30 else 13


def legend_columns(labels: Sequence[str]) -> int:
    return max(1, min(len(labels), 90 // (max(map(len, labels)) + 4)))


def own_title(drawn: Chart) -> str:
    """Read the plain title that a chart gave itself, such as the name of its one country."""
    return drawn.title if isinstance(drawn.title, str) else ""


def finish(drawn: Chart, title: str, source: str) -> Chart:
    """Apply the house style, with a title and a line that names the data."""
    subtitle = [line for line in (own_title(drawn), source) if line]
    heading = alt.Title(title, subtitle=subtitle, anchor="start", frame="bounds", offset=14)
    text = {"labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": "normal", "labelLimit": 0}
    lines = {"gridColor": "#eef0f2", "domainColor": GREY, "tickColor": GREY}
    # In one call, since each copies the whole chart.
    styled = drawn.properties(title=heading).configure(
        font=FONT,
        background="white",
        padding=12,
        view={"stroke": None},
        title={"color": INK, "fontSize": 15, "subtitleColor": "#52606d", "subtitleFontSize": 11},
        axis={**text, **lines, "labelColor": INK, "titleColor": INK},
        legend={**text, "orient": "top", "titleLimit": 0, "labelColor": INK},
    )
    # A control character in a title, a scale or a legend would abort the renderer.
    map_text(styled, printable)
    return styled


def panel(drawn: Chart, title: str | list[str]) -> Chart:
    """Give one of several charts in a figure its own small heading."""
    return drawn.properties(
        title=alt.Title(title, fontSize=11, anchor="start", frame="group", offset=4)
    )
