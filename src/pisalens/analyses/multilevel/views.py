"""How a two-level model is shown: its terms, and its variance within and between schools."""

from collections.abc import Iterator
from functools import partial

import altair as alt
import polars as pl

from pisalens.analyses import coefficients
from pisalens.analyses.multilevel.terms import (
    BETWEEN,
    EXPLAINED_BETWEEN,
    EXPLAINED_WITHIN,
    ICC,
    WITHIN,
)
from pisalens.analyses.statistic_axes import MODEL_AXES, is_slope
from pisalens.engine.estimates import SMALL_CELL
from pisalens.present.atlas import Atlas
from pisalens.present.default_views import plain_table
from pisalens.present.estimate_findings import across_groups, of_term
from pisalens.present.figures.base import (
    COLOURS,
    INK,
    WIDTH,
    Chart,
    Figure,
    chart,
    country_axis,
    reference_line,
    row_height,
    rows_axis,
)
from pisalens.present.results import Result
from pisalens.present.sentences import in_place
from pisalens.present.terms import PERCENT, Wording
from pisalens.present.views import Views

SIDES = {WITHIN: "Within schools", BETWEEN: "Between schools"}
EXPLAINED = {WITHIN: EXPLAINED_WITHIN, BETWEEN: EXPLAINED_BETWEEN}
BY_PREDICTORS, PALE_BAR = "Explained by the predictors", "#cbd2d9"
MOST_BARS = 200


def draw_variance(result: Result, atlas: Atlas) -> Chart | None:
    if (frame := _bars(result)).is_empty() or frame.height > 2 * MOST_BARS:
        return None
    detail = pl.format("{} {} {}", "series", "side", pl.col("variance").round_sig_figs(4))
    frame = atlas.named(frame, detail.str.strip_chars())
    order = frame.filter(term=BETWEEN).sort("variance", descending=True, maintain_order=True)
    y, title = country_axis(atlas, order["country"].unique(maintain_order=True).to_list()), ""
    if result.by:
        is_one = frame["country"].n_unique() == 1
        title = frame["name"][0] if is_one else ""
        frame = frame.with_columns(
            name="series" if is_one else pl.format("{}: {}", "name", "series")
        )
        y = rows_axis(frame["name"].unique(maintain_order=True).to_list())
    explained = frame.drop_nulls("whole").with_columns(side=pl.lit(BY_PREDICTORS), end="whole")
    sides = [*SIDES.values(), BY_PREDICTORS][: 2 if explained.is_empty() else 3]
    scale = alt.Scale(domain=sides, range=[COLOURS[5], COLOURS[1], PALE_BAR])
    axis = alt.Axis(labelExpr="format(abs(datum.value), ',~r')", tickCount=8)
    bars = (
        chart(pl.concat([explained, frame]), "name", "end", "side", "tip")
        .mark_bar()
        .encode(
            x=alt.X("end:Q", title="Size of the differences (variance)", axis=axis, stack=None),
            y=y,
            color=alt.Color("side:N", scale=scale, title=None),
        )
    )
    lines = (
        chart(frame.drop_nulls("low"), "name", "low", "high", "tip")
        .mark_rule(color=INK)
        .encode(x="low:Q", x2="high:Q", y=y)
    )
    rows = frame["name"].n_unique()
    return alt.layer(bars, lines, reference_line(0)).properties(
        width=WIDTH, height=max(row_height(rows) * rows, 32), title=title
    )


def _bars(result: Result) -> pl.DataFrame:
    """A row for each bar. Those within schools run to the left, so their ends are negative."""
    rows = {row.key: row for row in result.rows if row.estimate and SMALL_CELL not in row.flags}
    if any(key.term.startswith("var(") and key.term not in SIDES for key in rows):
        return pl.DataFrame()  # With random slopes, no one number is the variance between schools.
    bars = []
    for key, row in rows.items():
        if key.term not in SIDES or not row.estimate:
            continue
        sign, own = -1 if key.term == WITHIN else 1, row.estimate.summary
        share = rows.get(key._replace(term=EXPLAINED[key.term]))
        left = 1 - share.pooled[0] / 100 if share else 1
        bars.append(
            {
                "country": key.country,
                "series": ", ".join(key.group),
                "term": key.term,
                "side": SIDES[key.term],
                "variance": own.estimate,
                "end": sign * own.estimate,
                "low": sign * max(own.ci_low, 0.0),
                "high": sign * own.ci_high,
                "whole": sign * own.estimate / left if 0 < left < 1 else float("nan"),
            }
        )
    return pl.DataFrame(bars).fill_nan(None)


def _caption(result: Result) -> str:
    text = (
        f"The bar to the left shows how much {result.respondents.plural} differ within a school, "
        "and the bar to the right how much the schools differ. The black lines are 95% intervals."
    )
    if (bars := _bars(result)).height and bars["whole"].count():
        text += " A grey end is the part that the model's predictors explain."
    return text


def _findings(result: Result, atlas: Atlas) -> Iterator[str]:
    if any(row.term.startswith("var(") and row.term not in SIDES for row in result.rows):
        return
    rows = [row for row in result.rows if row.term == ICC]
    sound, code = [row for row in rows if row.is_sound], atlas.sole_country
    if code and all(row.country != code for row in sound):
        reasons = [flag for row in rows if row.country == code for flag in row.flags]
        because = f" ({reasons[0]})" if reasons else ""
        yield f"{in_place(code, atlas)}, the share between schools has no usable estimate{because}."
        return
    has_predictors = any(is_slope(row.term) for row in result.rows)
    left = " that the predictors leave unexplained" if has_predictors else ""
    wording = Wording("", f"the schools' share of the differences{left}", PERCENT)
    yield from (across_groups if result.by else of_term)(sound, wording, atlas)


VIEWS = Views(
    figures={
        "estimates": coefficients.TOGETHER,
        "by_country": coefficients.BY_COUNTRY,
        "variance": Figure(
            "Do the differences lie within schools, or between them?",
            _caption,
            draw_variance,
            findings=_findings,
            leads=True,
        ),
    },
    tables=partial(plain_table, MODEL_AXES),
)
