"""The pieces that findings are written from."""

from pisalens.design.pooling import Z95
from pisalens.engine.estimates import Row
from pisalens.present.results import Result


def sound_by_country(result: Result, term: str) -> dict[str, Row]:
    """Find the sound rows of one term that are about whole countries, or their average."""
    return {
        row.country: row
        for row in result.rows
        if row.term == term and row.is_sound and not row.group
    }


def interval_words(row: Row, unit: str = "") -> str:
    value, se = row.pooled
    return f"(95% interval {value - Z95 * se:z.0f} to {value + Z95 * se:.0f}{unit})"


def clear_sign(row: Row) -> int:
    """Give 1 or -1 where the interval leaves out zero, and otherwise 0."""
    value, se = row.pooled
    return (value > Z95 * se) - (value < -Z95 * se)


def some_of(some: int, whole: int) -> str:
    """Count countries in words, as in `3 of 12 countries`."""
    if whole == 1:
        return "the one country" if some else "no country"
    if some == whole > 2:
        return f"all {whole} countries"
    return f"{some or 'none'} of {whole} countries"


def span(low: float, high: float) -> str:
    """Write a range of whole numbers, or one number if both ends round to it."""
    return " to ".join(dict.fromkeys((f"{low:.0f}", f"{high:.0f}")))


def capitalised(sentence: str) -> str:
    """Open with a capital, and leave the other letters as they are."""
    return sentence[:1].upper() + sentence[1:]
