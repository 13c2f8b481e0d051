"""Results go to standard output, and notes to standard error."""

import io
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pisalens
from pisalens.cli.options import Printing

if TYPE_CHECKING:
    import polars as pl

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
STYLED_ROWS = 400
"""Past this many rows, columns are simply padded, which is a hundred times faster."""


def tell(message: str) -> None:
    print(_CONTROL.sub(" ", message), file=sys.stderr)


def tell_notes(source: str, notes: Iterable[str]) -> None:
    for note in ["These are simulated data."] * ("Simulated" in source) + [*notes]:
        tell(f"Note: {note}")


def run_and_print(
    name: str, arguments: tuple[Any, ...], options: dict[str, Any], output: Printing
) -> None:
    """Call the function of that name, and print, draw or save its one table."""
    if output.plot:
        from pisalens.present.plotting import figure_format, save_chart

        figure_format(output.plot)
    result = getattr(pisalens, name)(*arguments, **options)
    if output.plot:
        save_chart(pisalens.plot(result, focus=output.focus), output.plot)
    if output.out:
        tell(f"Report: {pisalens.save(result, output.out, focus=output.focus)}")
    show(result.table, output.format)
    tell_notes(getattr(result, "run", result).source, result.notes)


def show(frame: "pl.DataFrame", format: str) -> None:
    from pisalens.present.text import to_csv

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if format == "table":
        _print_table(frame)
    else:
        sys.stdout.write(to_csv(frame) if format == "csv" else frame.write_json() + "\n")


def _print_table(frame: "pl.DataFrame") -> None:
    shown = [column for column in frame if column.name != "flag" or column.count()]
    columns = [[column.name, *map(_cell, column)] for column in shown]
    is_number = [column.dtype.is_numeric() for column in shown]
    if sys.stdout.isatty() and frame.height <= STYLED_ROWS:
        from rich import box
        from rich.console import Console
        from rich.table import Table

        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for (name, *cells), right in zip(columns, is_number, strict=True):
            table.add_column(
                name,
                justify="right" if right else "left",
                overflow="fold",
                min_width=max(map(len, [name, *cells])) if right else None,
            )
        for row in [*zip(*columns, strict=True)][1:]:
            table.add_row(*row)
        Console(markup=False, emoji=False, highlight=False).print(table, crop=False)
        return
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        cells = [
            c.rjust(w) if right else c.ljust(w)
            for c, w, right in zip(row, widths, is_number, strict=True)
        ]
        print("  ".join(cells).rstrip())


def _cell(value: Any) -> str:
    return (
        ""
        if value is None
        else f"{value:.4f}"
        if isinstance(value, float)
        else _CONTROL.sub(" ", str(value))
    )
