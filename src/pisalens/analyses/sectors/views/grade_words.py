"""What the page says of private schools' lead in grades, beside their lead in the test."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.sectors.grades import CANNOT_TELL
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.phrases import Finding
from pisalens.errors import listing
from pisalens.present.atlas import Atlas


def findings(study: SectorsStudy, atlas: Atlas) -> Iterator[str]:
    if study.grades is None:
        return
    for (country, verdict), part in study.grades.group_by(
        "country", "verdict", maintain_order=True
    ):
        opening = f"Grades in {atlas.in_a_sentence(str(country))}, for {listing(part['subject'])}"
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
