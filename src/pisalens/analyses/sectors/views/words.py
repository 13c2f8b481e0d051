"""What the page says of the sectors in the latest cycle: their gaps and their grades."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.sectors.adjustment import TOO_FEW
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, RAW
from pisalens.analyses.sectors.grades import CANNOT_TELL
from pisalens.analyses.sectors.overlap import LEAST_PERCENT, TOO_LITTLE
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views import over_time_words
from pisalens.analyses.sectors.views.gaps import GAPS, country_gaps
from pisalens.analyses.sectors.views.phrases import Finding, cautious_p_values, count_clear
from pisalens.engine.estimates import SMALL_CELL
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of

REASONS = {
    TOO_LITTLE: "too few students or schools have their like in the other sector",
    TOO_FEW: "the gap would rest on a handful of schools",
}
"""Why an adjusted gap is withheld, by its flag."""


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
            yield from _gaps_of_countries(latest, subject, atlas)
    yield from _grades(latest, atlas)
    yield from over_time_words.findings(study, atlas)


def _gaps_of_country(study: SectorsStudy, code: str, opening: str) -> str:
    """Give all three gaps together, since each alone would mislead."""
    gaps = country_gaps(study).filter(country=code)
    if gaps.filter(pl.col("flag").is_null(), gap=RAW).is_empty():
        reason = "the data hold too few schools of one kind, or do not say which they are"
        if code not in study.sector_means["country"]:
            reason = "the data lack it, or hold too few of its students with a score and background"
        return f"{opening}, public and private schools are not compared: {reason}."
    sentences = []
    for row, p_value in zip(gaps.iter_rows(named=True), cautious_p_values(gaps), strict=True):
        among = opening if row["gap"] == RAW else GAPS[row["gap"]]
        if row["flag"]:
            reason = _reason(study, code, row["gap"], row["flag"])
            sentences.append(f"{among}, there is no comparison: {reason}.")
        else:
            sentences.append(f"{among}, private schools {_lead(Finding.of(row), p_value)}.")
    if gaps.filter(pl.col("flag").is_null(), gap=LIKE_SCHOOLS).height and study.overlap is not None:
        shared = study.overlap.filter(country=code, level="schools").row(0, named=True)
        sentences.append(
            f"Of private schools' students, {shared['private_percent']:.0f}% attend a school whose "
            "mean background is in the range that both sectors share, as do "
            f"{shared['public_percent']:.0f}% of public schools'."
        )
    return " ".join(sentences)


def _lead(gap: Finding, p_value: float) -> str:
    digits, side = gap.score_digits, "above" if gap.estimate > 0 else "below"
    if not gap.is_clear:
        return f"cannot be told from public ones {gap.in_brackets(digits)}"
    if p_value > 0.05:
        return (
            f"may score {side} public ones {gap.in_brackets(digits)}, but too few schools were "
            "sampled to be sure"
        )
    return (
        f"score {abs(gap.estimate):.{digits}f} points {side} public ones ({gap.interval(digits)})"
    )


def _reason(study: SectorsStudy, code: str, gap: str, flag: str) -> str:
    """Say why a country's adjusted gap is withheld."""
    assert study.overlap is not None
    level = "schools" if gap == LIKE_SCHOOLS else "students"
    overlap = study.overlap.filter(country=code, level=level)
    share = study.sector_means.filter(country=code, variable="percent of students")
    smaller = share.sort("estimate", "schools")["schools"][0]
    if (percent := overlap[f"{smaller}_percent"].item()) >= LEAST_PERCENT:
        return REASONS[flag]
    what = "attend a school whose mean background is" if level == "schools" else "have a background"
    return (
        f"only {min(percent, LEAST_PERCENT - 1):.0f}% of {smaller} schools' students {what} in "
        "the range that both sectors share"
    )


def _gaps_of_countries(study: SectorsStudy, subject: str, atlas: Atlas) -> Iterator[str]:
    gaps = country_gaps(study).filter(pl.col("flag").ne_missing(SMALL_CELL))
    if gaps.is_empty():
        yield "No country has enough public and private schools in the data to compare them."
    elif len(codes := gaps["country"].unique()) == 1:
        opening = f"In {subject} in {atlas.name(codes[0])}, the one country with a comparison"
        yield _gaps_of_country(study, codes[0], opening)
        return
    for (name,), own in gaps.group_by("gap", maintain_order=True):
        opening = f"In {subject}" if name == RAW else GAPS[str(name)]
        sound = own.filter(pl.col("flag").is_null())
        withheld = {why: n for flag, why in REASONS.items() if (n := own.filter(flag=flag).height)}
        if sound.is_empty():
            yield f"{opening}, there is no comparison: {', or '.join(withheld)}."
            continue
        more = "".join(f" In {count} more, {why}." for why, count in withheld.items())
        yield f"{opening}, private schools {_counted_lead(sound, atlas)}.{more}"


def _counted_lead(gaps: pl.DataFrame, atlas: Atlas) -> str:
    if gaps.height == 1:
        row = gaps.row(0, named=True)
        lead = _lead(Finding.of(row), cautious_p_values(gaps)[0])
        return f"in {atlas.name(row['country'])} {lead}"
    higher, lower = count_clear(gaps)
    if not (higher or lower):
        return f"differ clearly from public ones in {some_of(0, gaps.height)}"
    side, other = ("higher", "lower") if higher else ("lower", "higher")
    claim = f"score clearly {side} than public ones in {some_of(higher or lower, gaps.height)}"
    if (higher or lower) == gaps.height:
        return claim
    return f"{claim}, and clearly {other} in {(higher and lower) or 'none'}"


def _grades(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if study.grades is None:
        return
    for (country, verdict), part in study.grades.group_by(
        "country", "verdict", maintain_order=True
    ):
        opening = f"Grades in {atlas.name(str(country))}, for {listing(part['subject'])}"
        if part["p_value"].has_nulls():
            yield f"{opening}: no verdict ({verdict})."
            continue
        unit, digits = ("standard deviations", 2) if part["unit"][0] == "SD" else ("percent", 1)
        sizes = []
        for row in part.iter_rows(named=True):
            test = Finding(row["pisa_gap"], row["ci_low"], row["ci_high"])
            subject = f"for {row['subject']}, " if part.height > 1 else ""
            sizes.append(
                f"{subject}{row['grade_gap']:+z.{digits}f} in grades and "
                f"{test.estimate:+z.{digits}f} in {study.survey} ({test.interval(digits)})"
            )
        yield (
            f"{opening}: {_verdict_words(part, study.survey)}. Private minus public, in {unit}: "
            f"{'; '.join(sizes)}."
        )


def _verdict_words(rows: pl.DataFrame, survey: str) -> str:
    """Word the verdict that some of a country's subjects share."""
    first = rows.row(0, named=True)
    verdict = str(first["verdict"])
    unit = "standard deviations" if first["unit"] == "SD" else "percentage points"
    within = f"to within {first['margin']:g} {unit}"
    if verdict == CANNOT_TELL:
        return (
            f"the data cannot tell whether private schools' lead is the same as in {survey}, "
            f"{within}"
        )
    if verdict.startswith("in line"):
        return f"private schools' lead is {verdict}, {within}"
    if (rows["grade_gap"] > 0).all():
        return verdict
    side = "better" if first["grade_gap"] > first["pisa_gap"] else "worse"
    return f"private schools compare {side} with public ones in grades than in {survey}"
