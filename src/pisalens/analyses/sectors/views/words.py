"""What the page says of the gaps between the sectors."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.sectors.adjustment import TOO_FEW
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, RAW
from pisalens.analyses.sectors.overlap import LEAST_PERCENT, TOO_LITTLE
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.tables import POOLED
from pisalens.analyses.sectors.views.phrases import Finding, cautious_p_values, count_clear, when
from pisalens.engine.estimates import SMALL_CELL
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import Tally

GAPS = {
    RAW: "As observed",
    LIKE_STUDENTS: "Among students of similar background",
    LIKE_SCHOOLS: "Among similar students in similar schools",
}
REASONS = {
    TOO_LITTLE: "too few students or schools have their like in the other sector",
    TOO_FEW: "the gap would rest on a handful of schools",
}
"""Why an adjusted gap is withheld, by its flag."""


def country_gaps(study: SectorsStudy) -> pl.DataFrame:
    """Take each country's three gaps in the main score, whether sound or not."""
    if study.sector_gaps is None:
        return pl.DataFrame(schema=dict.fromkeys(("country", "gap", "flag", "series"), pl.String))
    frame = study.sector_gaps.filter(
        pl.col("gap").is_in([*GAPS]), pl.col("country") != POOLED, variable=study.domain
    )
    return frame.with_columns(series=pl.col("gap").replace(GAPS))


def why_not_compared(study: SectorsStudy, code: str) -> str:
    if code not in study.sector_means["country"]:
        return "the data lack it, or hold too few of its students with a score and background"
    return "the data hold too few schools of one kind, or do not say which they are"


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    # The paper's intervals are not sampling errors, so they support no claim.
    if not study.settings.by_design:
        return
    if code := atlas.sole_country:
        yield _gaps_of_country(study, code, f"In {atlas.in_a_sentence(code)}{when(study)}")
    else:
        yield from _gaps_of_countries(study, atlas)


def _gaps_of_country(study: SectorsStudy, code: str, opening: str) -> str:
    """Give all three gaps together, since each alone would mislead."""
    gaps = country_gaps(study).filter(country=code)
    if gaps.filter(pl.col("flag").is_null(), gap=RAW).is_empty():
        reason = why_not_compared(study, code)
        return f"{opening}, public and private schools are not compared: {reason}."
    found = {row["gap"]: Finding.of(row) for row in gaps.iter_rows(named=True) if not row["flag"]}
    if len(found) == gaps.height > 1 and not any(gap.is_clear for gap in found.values()):
        ways = (
            f"{GAPS[n].lower()} {gap.in_brackets(gap.score_digits)}" for n, gap in found.items()
        )
        return (
            f"{opening}, private schools do not differ clearly from public ones: {listing(ways)}."
        )
    sentences = []
    for row, p_value in zip(gaps.iter_rows(named=True), cautious_p_values(gaps), strict=True):
        among = opening if row["gap"] == RAW else GAPS[row["gap"]]
        if row["flag"]:
            reason = _reason(study, code, row["gap"], row["flag"])
            sentences.append(f"{among}, there is no comparison: {reason}.")
        else:
            sentences.append(f"{among}, private schools {_lead(Finding.of(row), p_value)}.")
    return " ".join(sentences)


def _lead(gap: Finding, p_value: float) -> str:
    digits, side = gap.score_digits, "above" if gap.estimate > 0 else "below"
    if not gap.is_clear:
        return f"do not differ clearly from public ones {gap.in_brackets(digits)}"
    if p_value > 0.05:
        return (
            f"may score {side} public ones {gap.in_brackets(digits)}, but too few schools were "
            "sampled to be sure"
        )
    return f"score {gap.size(digits, ' points', f'{side} public ones')}"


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


def _gaps_of_countries(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    gaps = country_gaps(study).filter(pl.col("flag").ne_missing(SMALL_CELL))
    if gaps.is_empty():
        yield "No country has enough public and private schools in the data to compare them."
        return
    if len(codes := gaps["country"].unique()) == 1:
        place = f"In {atlas.in_a_sentence(codes[0])}{when(study)}"
        yield _gaps_of_country(study, codes[0], f"{place}, the only one with a comparison")
        return
    claims, withheld = [], []
    for (name,), own in gaps.group_by("gap", maintain_order=True):
        opening = GAPS[str(name)] + (when(study) if name == RAW else "")
        counts = {why: n for flag, why in REASONS.items() if (n := own.filter(flag=flag).height)}
        if (sound := own.filter(pl.col("flag").is_null())).is_empty():
            claims.append(f"{opening}, there is no comparison: {', or '.join(counts)}.")
            continue
        claims.append(f"{opening}, private schools {_counted_lead(sound, atlas)}.")
        if reasons := [f"in {count}, {why}" for why, count in counts.items()]:
            withheld.append(f"{opening}, not all are compared: {'; '.join(reasons)}.")
    # All three go together, since each alone would mislead.
    yield " ".join(claims)
    yield from withheld


def _counted_lead(gaps: pl.DataFrame, atlas: Atlas) -> str:
    if gaps.height == 1:
        row = gaps.row(0, named=True)
        lead = _lead(Finding.of(row), cautious_p_values(gaps)[0])
        return f"in {atlas.in_a_sentence(row['country'])} {lead}"
    tally, codes = Tally(*count_clear(gaps), caveat=""), gaps["country"].to_list()
    if tally.above or tally.below:
        return tally.words("higher", "lower", codes, "score clearly {} than public ones")
    return tally.words("", "", codes, "{} clearly from public ones", "differ")
