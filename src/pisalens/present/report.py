"""Several results as one document."""

from dataclasses import dataclass, replace

import polars as pl

from pisalens.data.countries import select_countries
from pisalens.present.atlas import Atlas
from pisalens.present.results import Displayable, Result, Run, Study

Part = Result | Study


@dataclass(frozen=True)
class Chapter:
    """The results for one domain."""

    domain: str
    label: str
    parts: tuple[Part, ...]


@dataclass(frozen=True, repr=False)
class Document(Displayable):
    """Each table is also an attribute, with the rows of all domains."""

    run: Run
    chapters: tuple[Chapter, ...]
    left_out: tuple[str, ...] = ()
    """Why the data could not support a part."""
    focus: str | None = None

    @classmethod
    def of(cls, result: "Part | Document", focus: str | None = None) -> "Document":
        """Make a report of any result, with a country in focus if one is named."""
        if isinstance(result, Document):
            report = result
        elif isinstance(result, Study):
            report = cls(result.run, (Chapter(result.domain, result.domain_label, (result,)),))
        else:
            report = cls(result.run, (Chapter("", "", (result,)),))
        return report.with_focus(focus) if focus else report

    def with_focus(self, focus: str) -> "Document":
        return replace(self, focus=select_countries([focus], self.run.country_names)[0])

    @property
    def atlas(self) -> Atlas:
        return Atlas(self.run.country_names, self.focus)

    @property
    def parts(self) -> list[Part]:
        return [part for chapter in self.chapters for part in chapter.parts]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [*self.left_out, *(note for part in self.parts for note in part.notes)]
        if self.run.scope:
            notes.insert(0, f"{self.run.scope} are counted.")
        return tuple(dict.fromkeys(notes))

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        found: dict[str, list[pl.DataFrame]] = {}
        for chapter in self.chapters:
            for name, frame in (item for part in chapter.parts for item in part.tables.items()):
                if chapter.domain and "domain" not in frame.columns:
                    frame = frame.select(pl.lit(chapter.domain).alias("domain"), pl.all())
                found.setdefault(name, []).append(frame)
        return {name: pl.concat(frames, how="diagonal_relaxed") for name, frames in found.items()}

    def __getattr__(self, name: str) -> pl.DataFrame:
        if name.startswith("_") or name in self.__dataclass_fields__ or name not in self.tables:
            raise AttributeError(f"The report has no table {name!r}.")
        return self.tables[name]
