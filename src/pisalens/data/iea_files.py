"""The IEA's file names, which alone tell a download's samples apart. TALIS follows them too.

In `bsgturm7.sav`, `b` is grade 8, `sg` the kind of file, `tur` the country and `m7` the sample.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from pisalens.data.archives import File
from pisalens.data.cycles import Cycle, cycles
from pisalens.data.options import ALL, MAIN, Loading
from pisalens.data.unused import Unused
from pisalens.data.walking import Files
from pisalens.design.facts import Respondents
from pisalens.errors import InputError, listing

STUDENTS, HOMES = "sg", "sh"
REPEATING_STUDENTS = ("sa", "se", "sl", "ss")
"""The achievement file and ICCS's regional ones repeat the students' weights, and add columns."""
COMBINED = "combined"
"""A file of all samples, beside which TALIS 2024 also has one for each."""
EVERY_COUNTRY = "INT"
_ABOUT_THE_TEST = ("sr", "sp")
_GRADES = {"a": 4, "b": 8}
_NAME = re.compile(
    r"(?<![a-z0-9])([a-z])(s[gahrptels]|cg|t[gms])([a-z][a-z0-9]{2})([abceilmnrtz]\d)(?![a-z0-9])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class IeaName:
    letter: str
    kind: str
    country: str
    code: str

    @property
    def cycles(self) -> list[Cycle]:
        return [c for c in cycles().values() if self.letter in c.letters and self.code in c.samples]

    @property
    def grade(self) -> int | None:
        return next((cycle.grade for cycle in self.cycles), _GRADES.get(self.letter))

    @property
    def sample(self) -> str:
        """What the cycle calls it; for a sample that is not known here, its code."""
        for cycle in self.cycles:
            level = cycle.letters[self.letter]
            return cycle.samples[self.code] if level == MAIN else level
        return self.code

    @property
    def about(self) -> Respondents:
        """Whose answers the file holds. A link file counts as the teachers'."""
        if self.kind == "cg":
            return Respondents.SCHOOLS
        return Respondents.TEACHERS if "t" in self.kind else Respondents.STUDENTS


@cache
def iea_name(name: str) -> IeaName | None:
    if not (match := _NAME.search(name)):
        return None
    letter, kind, country, code = (part.lower() for part in match.groups())
    found = IeaName(letter, kind, country.upper(), code)
    return found if letter in _GRADES or found.cycles else None


@dataclass
class ChosenFiles(Files):
    of_teachers: list[File] = field(default_factory=list)
    """The link and teacher files, which are opened only if a teacher's variable is named."""


def choose_iea_files(files: Files, options: Loading) -> ChosenFiles:
    """The files of one grade, sample and kind of respondent. The others are never opened."""
    names = {file: name for file in files.found if (name := iea_name(file.name))}
    reasons: dict[File, str] = {}

    def drop(is_unwanted: Callable[[IeaName], bool], reason: Callable[[IeaName], str]) -> None:
        unwanted = {file: reason(name) for file, name in names.items() if is_unwanted(name)}
        if len(unwanted) < len(names):
            reasons.update(unwanted)
            for file in unwanted:
                del names[file]

    drop(
        lambda n: n.kind in _ABOUT_THE_TEST,
        lambda _: "being about the scoring or the timing of the test",
    )
    if grade := options.main_grade:
        drop(lambda name: name.grade != grade, lambda _: "being of another grade")
    if names and options.named_sample != ALL:
        sample = _chosen_sample([*names.values()], options.named_sample)
        own_kinds = {name.kind for name in names.values() if name.sample == sample}
        drop(
            lambda name: (
                name.sample != sample and (name.sample != COMBINED or name.kind in own_kinds)
            ),
            lambda name: f"being of the {name.sample} sample, which `sample` can choose",
        )
    held = {name.about for name in names.values()}
    rows = options.named_respondents or Respondents.STUDENTS
    linked = []
    if rows is Respondents.STUDENTS and rows in held:
        linked = [file for file, name in names.items() if _is_linked(name)]
    if rows in held:
        drop(
            lambda name: name.about not in (rows, Respondents.SCHOOLS) and not _is_linked(name),
            lambda name: about_others(name.about),
        )
    unused = [Unused(file.name, reason) for file, reason in reasons.items()]
    found = [file for file in files.found if file not in reasons and file not in linked]
    return ChosenFiles(found, files.unused + unused, linked)


def about_others(who: Respondents) -> str:
    """Why the tables of other respondents are not used."""
    return f"being about {who.plural}, whom `respondents` can choose"


def _is_linked(name: IeaName) -> bool:
    return name.about is Respondents.TEACHERS and all(cycle.links for cycle in name.cycles)


def _chosen_sample(names: list[IeaName], given: str | None) -> str:
    samples = {name.code: name.sample for name in reversed(names) if name.sample != COMBINED}
    samples |= {name.sample: name.sample for name in names if name.sample != COMBINED}
    held = sorted(set(samples.values()))
    if any(name.sample == COMBINED for name in names):
        return samples.get(given or MAIN, given or MAIN)
    if given is None and len(held) == 1:
        return held[0]
    if (given or MAIN) not in samples:
        raise InputError(
            f"The files hold no {given or MAIN} sample. Choose one with `sample`: {listing(held)}."
        )
    return samples[given or MAIN]
