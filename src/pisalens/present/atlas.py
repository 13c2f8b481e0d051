"""The countries of a report: what each is called, and which one is in focus."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pisalens.errors import listing

_TAKES_ARTICLE = re.compile(
    r"Netherlands|Philippines|United \w+( \w+)?|\w+ (Republic|Federation|Authority)"
)


@dataclass(frozen=True)
class Atlas:
    names: Mapping[str, str]
    """Each country's name by its code. An average is not among them."""
    focus: str | None = None
    is_narrow: bool = False
    """Whether figures are drawn for a phone's screen."""

    def name(self, code: str) -> str:
        """Give a country's name, with its code where two share one."""
        name = self.names.get(code, code)
        return f"{name} {code}" if [*self.names.values()].count(name) > 1 else name

    def in_a_sentence(self, code: str) -> str:
        """Give a country's name as it stands within a sentence, as in `the Netherlands`."""
        name = self.name(code)
        return f"the {name}" if _TAKES_ARTICLE.fullmatch(name) else name

    def listed(self, codes: Iterable[str], most: int = 8) -> str:
        """List some countries for a sentence, in the order of the alphabet."""
        return listing(map(self.in_a_sentence, sorted(codes, key=self.name)), most)

    def named(self, frame: pl.DataFrame, detail: pl.Expr | None = None) -> pl.DataFrame:
        """Add `name`, and a `tip` whose bracketed code the country picker looks for."""
        codes = frame["country"].unique().to_list()
        tips = {c: f"{self.name(c)} [{c}]" if c in self.names else c for c in codes}
        tip = pl.col("country").replace(tips)
        return frame.with_columns(
            name=pl.col("country").replace({code: self.name(code) for code in codes}),
            tip=tip if detail is None else pl.concat_str(tip, pl.lit(": "), detail.fill_null("")),
        )

    def sole_among(self, codes: Sequence[str]) -> str | None:
        """Pick the one country to show: the focus, or the only one that there is."""
        if self.focus in codes:
            return self.focus
        return codes[0] if len(set(codes)) == 1 else None

    @property
    def sole_country(self) -> str | None:
        """The country that the findings are about, or None if they are about all."""
        return self.sole_among([*self.names])
