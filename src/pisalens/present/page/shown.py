"""A figure as the page holds it: drawn for the start, and as a chart to draw again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import unescape

from markupsafe import Markup

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import WIDTH
from pisalens.present.figures.picked import subjects, varies


@dataclass(frozen=True)
class Shown:
    key: str
    """Its name among its part's figures."""
    name: str
    """Its name on the page and among the files."""
    title: str
    caption: str
    svg: str
    """It is empty if the figure has nothing to show until a country is picked."""
    wide: Mapping[str, object]
    """Its specification, with every country's version."""
    narrow: Mapping[str, object] | None = None
    """The same for a phone, if the figure lays that out itself."""

    @property
    def inline(self) -> Markup:
        return Markup(inline_svg(self.svg, self.name))

    @property
    def width(self) -> int:
        found = re.search(r' width="(\d+)', self.svg)
        return int(found[1]) if found else WIDTH + 240

    @cached_property
    def varies(self) -> bool:
        return varies(self.wide)

    @cached_property
    def subjects(self) -> set[str]:
        return subjects(self.wide)

    @cached_property
    def texts(self) -> set[str]:
        return {unescape(text) for text in re.findall(r">([^<]+)</t", self.svg)}

    def countries(self, atlas: Atlas) -> set[str]:
        """Find the countries that it shows, now or when they are picked."""
        tips = re.findall(r'aria-label="[^"]*? \[([^"]+?)\][:"]', self.svg)
        words = self.subjects or self.texts | set(map(unescape, tips))
        return {code for code, name in atlas.names.items() if code in words or name in words}

    def for_scripts(self) -> dict[str, object]:
        return {"wide": self.wide, "narrow": self.narrow, "subjects": sorted(self.subjects)}


def inline_svg(svg: str, name: str) -> str:
    """Give a figure ids of its own, since several figures share one page."""
    prefix = re.sub(r"\W", "_", name)
    return re.sub(r'( id="|="url\(#)', rf"\g<1>{prefix}_", svg)
