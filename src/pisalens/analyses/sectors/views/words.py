"""What the page says of the sectors in the latest cycle: their gaps and their grades."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, RAW
from pisalens.analyses.sectors.grades import CANNOT_TELL
from pisalens.analyses.sectors.overlap import LEAST_PERCENT
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views import over_time_words
from pisalens.analyses.sectors.views.gaps import GAPS, country_gaps
from pisalens.analyses.sectors.views.phrases import Finding, count_clear
from pisalens.engine.estimates import SMALL_CELL
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of

UNLIKE = "too few students or schools have their like in the other sector"


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    latest = study.latest
    subject = study.domain_in_a_sentence
    if len(study.cycles) > 1:
        subject += f" in {study.years[-1]}"
    # The paper's intervals are not sampling errors, so they support no claim.
    if study.settings.by_design:
        if code := atlas.sole_country:
            yield _gaps_of_country(latest, code, f"In {subject} in {atlas.name(code)}")
        else:
            yield from _gaps_of_countries(latest, subject)
    yield from _grades(latest, atlas)
    yield from over_time_words.findings(study, atlas)


def _gaps_of_country(study: SectorsStudy, code: str, opening: str) -> str:
    """Give all three gaps together, since each alone would mislead."""
    gaps = country_gaps(study).filter(country=code)
    if gaps.filter(pl.col("flag").is_null(), gap=RAW).is_empty():
        return (
            f"{opening}, public and private schools are not compared: the data hold too few "
            "schools of one kind, or do not say which they are."
        )
    sentences = []
    for row in gaps.iter_rows(named=True):
        among = opening if row["gap"] == RAW else GAPS[row["gap"]]
        if row["flag"]:
            reason = _reason(study, code, row["gap"])
            sentences.append(f"{among}, there is no comparison: {reason}.")
            continue
        gap = Finding.of(row)
        digits = gap.score_digits
        lead = "cannot be told from public ones"
        if gap.is_clear:
            side = "above" if gap.estimate > 0 else "below"
            lead = f"score {abs(gap.estimate):.{digits}f} points {side} public ones"
        sentences.append(f"{among}, private schools {lead} {gap.in_brackets(digits)}.")
    if gaps.filter(pl.col("flag").is_null(), gap=LIKE_SCHOOLS).height and study.overlap is not None:
        percent = study.overlap.filter(country=code, level="schools")["private_percent"].item()
        sentences.append(
            f"Of private schools' students, {percent:.0f}% attend a school whose mean background "
            "is in the range that both sectors share."
        )
    return " ".join(sentences)


def _reason(study: SectorsStudy, code: str, gap: str) -> str:
    """Say why a country's adjusted gap is withheld."""
    assert study.overlap is not None
    level = "schools" if gap == LIKE_SCHOOLS else "students"
    overlap = study.overlap.filter(country=code, level=level)
    share = study.sector_means.filter(country=code, variable="percent of students")
    smaller = share.sort("estimate", "schools")["schools"][0]
    if (percent := overlap[f"{smaller}_percent"].item()) >= LEAST_PERCENT:
        return UNLIKE
    what = "attend a school whose mean background is" if level == "schools" else "have a background"
    return (
        f"only {min(percent, LEAST_PERCENT - 1):.0f}% of {smaller} schools' students {what} in "
        "the range that both sectors share"
    )


def _gaps_of_countries(study: SectorsStudy, subject: str) -> Iterator[str]:
    gaps = country_gaps(study).filter(pl.col("flag").ne_missing(SMALL_CELL))
    if gaps.is_empty():
        yield "No country has enough public and private schools in the data to compare them."
    for (name,), own in gaps.group_by("gap", maintain_order=True):
        opening = f"In {subject}" if name == RAW else GAPS[str(name)]
        sound = own.filter(pl.col("flag").is_null())
        if sound.is_empty():
            yield f"{opening}, there is no comparison: {UNLIKE}."
            continue
        higher, lower = clear_gaps(sound)
        claim = f"differ clearly from public ones in {some_of(0, sound.height)}"
        if sound.height == 1:
            claim = "cannot be told from public ones in the one country with a comparison"
        if higher or lower:
            side, other = ("higher", "lower") if higher else ("lower", "higher")
            claim = (
                f"score clearly {side} than public ones in "
                f"{some_of(higher or lower, sound.height)}, and clearly {other} in "
                f"{(higher and lower) or 'none'}"
            )
        sentence = f"{opening}, private schools {claim}."
        if apart := own.height - sound.height:
            sentence += f" In {apart} more, {UNLIKE}."
        yield sentence


def clear_gaps(gaps: pl.DataFrame) -> tuple[int, int]:
    """Count the countries in which private schools are clearly higher, and clearly lower.

    No test is trusted more than its few schools allow. A normal one is too bold in the far tail,
    where an allowance for many countries decides.
    """
    from scipy.special import stdtr

    degrees = gaps["school_count"].fill_null(gaps["students"]).to_numpy() - 1
    ratios = (gaps["estimate"] / gaps["se"]).abs().to_numpy()
    return count_clear(gaps, np.maximum(gaps["p_value"].to_numpy(), 2 * stdtr(degrees, -ratios)))


def _grades(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if study.grades is None:
        return
    judged = study.grades.drop_nulls(["grade_gap", "pisa_gap"])
    for (country, verdict), part in judged.group_by("country", "verdict", maintain_order=True):
        unit = "standard deviations" if part["unit"][0] == "SD" else "percentage points"
        margin = f"{part['margin'][0]:g} {unit}"
        if verdict == CANNOT_TELL:
            verdict = (
                f"the data cannot tell whether private schools' lead is the same as in "
                f"{study.survey}, to within {margin}"
            )
        elif str(verdict).startswith("in line"):
            verdict = f"private schools' lead is {verdict}, to within {margin}"
        yield f"Grades in {atlas.name(str(country))}, for {listing(part['subject'])}: {verdict}."
