"""The three gaps between the sectors in one sentence, for the page's opening."""

import polars as pl

from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, RAW
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.phrases import Finding, cautious_p_values, count_clear, when
from pisalens.analyses.sectors.views.words import GAPS, country_gaps, findings
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import kind_of, some_of

AMONG = {
    LIKE_STUDENTS: "among students of similar background",
    LIKE_SCHOOLS: "in similar schools too",
}


def summary(study: SectorsStudy, atlas: Atlas) -> str:
    """Give all the gaps, since each alone would mislead. Their intervals stand by the figure."""
    gaps = country_gaps(study).filter(pl.col("flag").is_null())
    code = atlas.sole_country or atlas.sole_among(gaps["country"].to_list())
    if code:
        gaps = gaps.filter(country=code)
    if RAW not in gaps["gap"]:
        return next(findings(study, atlas))
    if code:
        return f"In {atlas.in_a_sentence(code)}{when(study)}, {_of_country(gaps)}."
    clauses = [f"Private schools{when(study)} {_counted(gaps.filter(gap=RAW), is_first=True)}"]
    for name, among in _adjusted(gaps).items():
        clauses.append(f"{among}, {_counted(gaps.filter(gap=name), is_first=False)}")
    return f"{'; '.join(clauses)}."


def _adjusted(gaps: pl.DataFrame) -> dict[str, str]:
    """Word those of the adjusted gaps that there are."""
    among = AMONG if LIKE_STUDENTS in gaps["gap"] else {LIKE_SCHOOLS: GAPS[LIKE_SCHOOLS].lower()}
    return {name: words for name, words in among.items() if name in gaps["gap"]}


def _of_country(gaps: pl.DataFrame) -> str:
    leads = {
        row["gap"]: _lead(Finding.of(row), p_value)
        for row, p_value in zip(gaps.iter_rows(named=True), cautious_p_values(gaps), strict=True)
    }
    text = "private schools do not differ clearly from public ones"
    if leads[RAW]:
        text = f"private schools score {leads[RAW]} than public ones"
    if not (adjusted := _adjusted(gaps)):
        return f"{text}, but the data allow no comparison among students of similar background"
    if not any(leads.values()) and LIKE_STUDENTS in leads:
        return f"{text}, whether or not their students' background is allowed for"
    for name, among in adjusted.items():
        text += f"; {among}, " + (f"they score {leads[name]}" if leads[name] else "no gap is clear")
    return text


def _lead(gap: Finding, p_value: float) -> str:
    """Write `34 points lower`, or nothing if that is not sure."""
    if not gap.is_clear or p_value > 0.05:
        return ""
    side = "higher" if gap.estimate > 0 else "lower"
    return f"{abs(gap.estimate):.{gap.score_digits}f} points {side}"


def _counted(gaps: pl.DataFrame, *, is_first: bool) -> str:
    above, below = count_clear(gaps)
    if not (above or below):
        countries = f"any of {gaps.height} {kind_of(gaps['country'])}"
        if is_first:
            return f"do not differ clearly from public ones in {countries}"
        return f"no gap is clear in {countries}"
    if is_first:
        countries = some_of(above, gaps.height, kind_of(gaps["country"]))
        higher = f"score clearly higher than public ones in {countries}"
    else:
        higher = f"higher in {above or 'none'} of {gaps.height}"
    return f"{higher} and lower in {below}" if below else higher
