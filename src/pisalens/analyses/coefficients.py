"""How a model's coefficients are shown: together for one country, and across the countries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from pisalens.analyses.regression.term_names import KINDS, MODEL, R2
from pisalens.analyses.statistic_axes import MODEL_AXES, is_product, is_slope
from pisalens.engine.estimates import Row
from pisalens.errors import listing
from pisalens.language.nodes import split_expressions
from pisalens.present.atlas import Atlas
from pisalens.present.cells import one_at_a_time, table_digits
from pisalens.present.estimate_findings import MOST_SENTENCES, among_group, cells_of, leading_rows
from pisalens.present.figures.base import Chart, Figure, rows_axis
from pisalens.present.figures.estimates import (
    AGAINST_ZERO,
    MOST_SERIES,
    POINTS_AND_LINES,
    draw_estimates,
    estimates_caption,
    left_out,
    valued_intervals,
    worded_rows,
)
from pisalens.present.results import Result
from pisalens.present.sentences import Tally, clear_sign, in_place, not_shown
from pisalens.present.terms import Topic

MOST_NAMED = 8


def _coefficients(result: Result) -> Result:
    """Keep the predictors' coefficients. A model without predictors has only its intercept."""
    others = tuple(f"{kind}: " for kind in KINDS)
    rows = [row for row in result.rows if not row.term.startswith(others)]
    slopes = [row for row in rows if is_slope(row.term)]
    return result.with_rows(slopes or (row for row in rows if row.term.endswith("Intercept")))


def _family(result: Result) -> str:
    """Read `linear` from the end of a title such as `math ~ ESCS: linear regression`."""
    words = result.title.rpartition(": ")[2].split()
    return " ".join(word for word in words[:-1] if not word.isdigit()).replace(
        "two-level", "linear"
    )


def _draw_together(result: Result, atlas: Atlas) -> Chart | None:
    own = _coefficients(result)
    if (frame := worded_rows(MODEL_AXES, own, atlas)).is_empty():
        return None
    series = frame["series"].unique(maintain_order=True).to_list() if result.by else []
    if len(series) > MOST_SERIES:
        return draw_estimates(MODEL_AXES, own, atlas)
    frame, name = one_at_a_time(frame.with_columns(name="label"), atlas)
    y = rows_axis(frame["name"].unique(maintain_order=True).to_list())
    title = "Coefficient"
    if _family(result) in ("logistic", "multinomial"):
        title = "Coefficient, in log-odds"
    drawn = valued_intervals(frame, y, title, series=series, zero=frame["is_contrast"][0])
    return drawn.properties(title=name)


def _caption(result: Result) -> str:
    terms = {row.term for row in _coefficients(result).rows}
    if not any(map(is_slope, terms)):
        return f"The model has no predictors, so only its intercept is shown. {POINTS_AND_LINES}"
    sentences = [
        "A coefficient tells how much the outcome differs with one unit more of a variable, when "
        "the others are held equal. Right of zero it is higher, and left of zero lower.",
    ]
    if result.references:
        in_words = Topic.of(result).name
        pairs = (f"{in_words(name)} = {label}" for name, label in result.references.items())
        sentences.append(f"Categories are compared with {listing(pairs, len(result.references))}.")
    if any(map(is_product, terms)):
        sentences.append(
            "A row with \u00d7 tells how one variable's coefficient changes with the other, so "
            "their own rows hold only where the other is zero or in its compared category."
        )
    if len(terms) > 1:
        sentences.append("Units differ, so a larger coefficient need not matter more.")
    return " ".join(filter(None, [*sentences, POINTS_AND_LINES, AGAINST_ZERO, left_out(result)]))


def _last_model(result: Result) -> list[Row]:
    """Take the sound rows of the last of several models, without its name among their groups."""
    rows = [row for row in result.rows if row.is_sound]
    if result.by[-1:] != (MODEL,):
        return rows
    last = _last_name(result)
    return [replace(row, group=row.group[:-1]) for row in rows if row.group[-1] == last]


def _last_name(result: Result) -> str:
    return [name for name in result.groups[-1] if name.startswith("Model ")][-1]


def _in_model(result: Result) -> str:
    return f", in {_last_name(result)}" if result.by[-1:] == (MODEL,) else ""


def _findings(result: Result, atlas: Atlas) -> Iterator[str]:
    rows, code = _last_model(result), atlas.sole_country
    if not (own := leading_rows(rows, atlas)):
        if code:
            yield not_shown(code, result.rows, result, atlas)
        return
    wordings, digits = MODEL_AXES.wordings(result), table_digits(result.rows)
    groups = [*dict.fromkeys(row.group for row in own)]
    for group in groups if len(groups) <= MOST_SENTENCES + 1 else ():
        terms = {row.term: row for row in own if row.group == group}
        named: dict[int, list[str]] = {}
        for term, row in terms.items():
            if wordings[term].is_key:
                value = f"{row.pooled[0]:+z.{digits[term]}f}"
                named.setdefault(clear_sign(row), []).append(f"“{wordings[term].label}” ({value})")
        opening = f"{in_place(own[0].country, atlas)}{among_group(group)}{_in_model(result)}"
        if named:
            yield f"{opening}, {'; '.join(_clauses(result, named, [*terms]))}."
        if named and (fit := terms.get(R2)) and not group:
            yield f"The model accounts for {fit.pooled[0]:.0%} of the differences in the outcome."


def _clauses(result: Result, named: dict[int, list[str]], terms: Sequence[str]) -> Iterator[str]:
    """Speak of the outcome only where each coefficient can be read by itself."""
    formulas = split_expressions(cast("str | Sequence[str]", result.run.settings["formula"]))
    outcome = Topic.of(result).name(formulas[-1].partition("~")[0].strip())
    subjects = {"linear": f"“{outcome}”", "logistic": f"the chance of “{outcome}”"}
    is_entangled = any(is_product(term) or "(" in term for term in terms if is_slope(term))
    if is_entangled or not (subject := subjects.get(_family(result))):
        claims = {
            1: "clearly above zero for",
            -1: "clearly below zero for",
            0: "not clearly different from zero for",
        }
        subject = "the coefficient"
    else:
        claims = {1: "clearly higher with", -1: "clearly lower with", 0: "not clearly linked with"}
    for place, sign in enumerate(sign for sign in claims if sign in named):
        yield f"{'it' if place else subject} is {claims[sign]} {listing(named[sign], MOST_NAMED)}"


def _draw_by_country(result: Result, atlas: Atlas) -> Chart | None:
    own = _coefficients(result)
    if len({row.country for row in own.rows if row.is_sound}) < 2:
        return None
    return draw_estimates(MODEL_AXES, own, atlas)


def _counts(result: Result, atlas: Atlas) -> Iterator[str]:
    wordings = MODEL_AXES.wordings(result)
    rows = (r for r in _last_model(result) if r.country in atlas.names and wordings[r.term].is_key)
    cells = cells_of(rows)
    for (group, term), own in cells.items() if len(cells) <= MOST_NAMED else ():
        if len(own) > 1:
            codes = [row.country for row in own]
            claim = Tally.of(own).words("above", "below", codes, "is clearly {} zero")
            subject = f"{wordings[term].phrase}{among_group(group)}"
            yield f"T{subject[1:]} {claim}{_in_model(result)}."


TOGETHER = Figure(
    "Which variables go with a higher or a lower outcome?",
    _caption,
    _draw_together,
    stand_in="by_country",
    findings=_findings,
    leads=True,
)
BY_COUNTRY = Figure(
    "How do the coefficients differ between countries?",
    lambda result: estimates_caption(MODEL_AXES, _coefficients(result)),
    _draw_by_country,
    stand_in="estimates",
    findings=_counts,
)
