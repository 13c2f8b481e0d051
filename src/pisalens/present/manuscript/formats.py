"""The formats that a table is written in, and the table as the user holds it."""

import os
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from pisalens.errors import InputError, choose, listing
from pisalens.files import atomic, user_path, writing
from pisalens.present.manuscript.table import Table

WRITERS = {
    "docx": "pisalens.present.manuscript.word:to_word",
    "tex": "pisalens.present.manuscript.latex:to_latex",
    "md": "pisalens.present.manuscript.markdown:to_markdown",
    "html": "pisalens.present.manuscript.web:to_html",
    "xlsx": "pisalens.present.manuscript.excel:to_excel",
}
"""By the ending of a file's name. Each loads its library only when it is used."""
TEXT_FORMATS = {"tex": "tex", "latex": "tex", "md": "md", "markdown": "md", "html": "html"}


@dataclass(frozen=True, repr=False)
class FinishedTable:
    """What `table` returns. It shows in a notebook, and prints as Markdown."""

    content: Table

    def text(self, format: str = "md") -> str:
        """The table as the text of a file.

        Args:
            format: tex, md or html.
        """
        ending = TEXT_FORMATS[choose("format of text", format, TEXT_FORMATS)]
        return str(resolve_name(WRITERS[ending])(self.content))

    def save(self, file: str | Path) -> Path:
        """Writes the table, whole or not at all, and gives the file's path.

        Args:
            file: A name that ends in .docx, .tex, .md, .html or .xlsx.
        """
        path = checked_file(file)
        content = resolve_name(WRITERS[_ending(path)])(self.content)
        with atomic(path) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from pisalens.present.manuscript.web import fragment

        # The classes keep a notebook from reading the text between two dollars as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{fragment(self.content)}</div>'


def checked_file(file: str | Path) -> Path:
    """Refuse a file that a table could not be written to, before the work that comes first."""
    path = user_path(file)
    if _ending(path) not in WRITERS:
        endings = listing(f".{ending}" for ending in WRITERS).replace(" and ", " or ")
        raise InputError(f"A table's file must end in {endings}, but {str(file)!r} does not.")
    with writing(path):
        nearest = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file for the table.")
        if not nearest.is_dir():
            raise InputError(
                f"{nearest} is a file, so it cannot hold {path.name}. Choose a folder."
            )
        # Only a trial tells, since a disk can be read-only or full, and a name too long.
        trial = nearest / f".{path.stem}.{os.getpid()}.draft{path.suffix}"
        trial.touch()
        trial.unlink()
    return path


def _ending(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
