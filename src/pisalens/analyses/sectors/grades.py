"""Whether private schools' lead in grades is larger than their lead in the survey's test."""

import re
from collections.abc import Mapping, Sequence
from math import nan
from typing import cast

import polars as pl
from scipy.special import stdtr, stdtrit

from pisalens.analyses.sectors.measures import is_points, percent_difference
from pisalens.analyses.study import TableRow
from pisalens.data.countries import select_countries
from pisalens.data.small_tables import read_table
from pisalens.design.multiplicity import discoveries
from pisalens.errors import InputError

SUBJECTS = {
    "math": r"math|maths|mathematics",
    "scie": r"scie|(natural )?sciences?|physics|chemistry|biology",
    "read": r"read|reading|(first |test )?language|literature",
    "cil": r"cil|ict|computing|computer and information literacy",
    "ct": r"ct|computational thinking",
    "civ": r"civ|civics?|citizenship",
    "overall": r"all|overall|total|average",
}
MARGINS = {"SD": 0.2, "percent": 5.0}
"""How near two gaps must lie to agree, in each unit. A fifth of an SD is a small effect."""
CANNOT_TELL = "cannot tell"


def read_grades(given: object, names: Mapping[str, str]) -> pl.DataFrame:
    text = {"country": ["country", "cnt", "country code"], "subject": ["subject"]}
    grades = read_table(given, "grades", text, ["public", "private"], ["sd"])
    grades = grades.with_columns(
        pl.Series("country", [select_countries([name], names)[0] for name in grades["country"]])
    )
    if (grades["public"] <= 0).any() or (grades["sd"] <= 0).any():
        raise InputError("Mean grades and their sd must be above zero, with higher grades better.")
    if grades.select("country", "subject").is_duplicated().any():
        raise InputError("The grades list a country's subject twice. Keep one row for each.")
    return grades


def subject_domain(subject: str) -> str | None:
    return next(
        (name for name, words in SUBJECTS.items() if re.fullmatch(words, subject, re.IGNORECASE)),
        None,
    )


def compare_grades(
    grades: pl.DataFrame,
    gaps: Sequence[TableRow],
    main: str,
    survey: str,
    margin: float | None = None,
) -> list[TableRow]:
    """Set each subject's gap in grades beside the test's: in percent for points, else in SDs."""
    in_percent = is_points(main)
    unit = "percent" if in_percent else "SD"
    rows: list[TableRow] = []
    tests: list[TableRow] = []
    for country, subject, public, private, sd in grades.select(
        "country", "subject", "public", "private", "sd"
    ).iter_rows():
        wanted = (country, "in percent" if in_percent else "in SD units", None)
        own = {
            row["variable"]: row
            for row in gaps
            if (row["country"], row["gap"], row["flag"]) == wanted
        }
        domain = subject_domain(subject)
        variable = f"points_{domain}" if in_percent else domain
        test = own.get(main if domain == "overall" else variable, {})
        gap = percent_difference(public, private) if in_percent else sd and (private - public) / sd
        obstacle = None
        if not own:
            obstacle = "too few public or private schools in the data"
        elif not test:
            obstacle = "no score in the data tests this subject"
        elif gap is None:
            obstacle = f"needs the grades' sd, as a percentage means nothing on {survey}'s scale"
        tests.append(test)
        rows.append(
            {
                "country": country,
                "subject": subject,
                "public": public,
                "private": private,
                "grade_percent": percent_difference(public, private),
                "unit": unit,
                "grade_gap": gap,
                "variable": test.get("variable"),
                "pisa_gap": test.get("estimate"),
                "ci_low": test.get("ci_low"),
                "ci_high": test.get("ci_high"),
                "verdict": obstacle,
                "margin": margin or MARGINS[unit],
                "p_value": nan if obstacle else _p_value(gap, test),
            }
        )
    differ = discoveries([cast(float, row["p_value"]) for row in rows])
    return [
        {**row, "verdict": row["verdict"] or _verdict(row, test, differs, survey)}
        for row, test, differs in zip(rows, tests, differ.tolist(), strict=True)
    ]


def _degrees_of_freedom(test: TableRow) -> int:
    """A gap's standard error is no surer than the schools of its smaller sector allow."""
    return cast(int, test["school_count"] or test["students"]) - 1


def _p_value(gap: float, test: TableRow) -> float:
    """Test whether the gap in grades, which is taken as exact, differs from that in the test."""
    excess, se = gap - cast(float, test["estimate"]), cast(float, test["se"])
    return float(2 * stdtr(_degrees_of_freedom(test), -abs(excess) / se) if se else excess == 0)


def _verdict(row: TableRow, test: TableRow, differs: bool, survey: str) -> str:
    """Agreement must be shown, by two one-sided tests at 5%. Failing to differ does not show it."""
    gap, tested, margin = (cast(float, row[name]) for name in ("grade_gap", "pisa_gap", "margin"))
    reach = cast(float, test["se"]) * stdtrit(_degrees_of_freedom(test), 0.95)
    if abs(gap - tested) + reach < margin:
        return f"in line with {survey}"
    if differs:
        side = "more" if gap > tested else "less"
        return f"private schools lead {side} in grades than in {survey}"
    return CANNOT_TELL
