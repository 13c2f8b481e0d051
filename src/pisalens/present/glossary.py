"""The terms that the page and the manual explain."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Term:
    name: str
    means: str
    also: tuple[str, ...] = ()
    """Its other spellings."""

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.also)

    @property
    def anchor(self) -> str:
        """The id of its entry on a page."""
        return "term-" + re.sub(r"\W+", "-", self.name.lower())


@cache
def glossary() -> tuple[Term, ...]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return tuple(
        Term(name, entry["means"], tuple(entry.get("also", ())))
        for name, entry in tomllib.loads(text).items()
    )
