"""Tables as CSV that a spreadsheet cannot mistake for formulas."""

import re

import polars as pl

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[-+]?\d*\.?\d+([eE][-+]?\d+)?$"


def to_csv(frame: pl.DataFrame) -> str:
    """Text that would open as a formula gets an apostrophe in front, as spreadsheets write it."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    frame = frame.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    return frame.rename(lambda name: f"'{name}" if re.match(_FORMULA, name) else name).write_csv()
