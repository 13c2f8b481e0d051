"""The gaps between groups: how large each is, before and after background, and how it changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from pisalens.analyses.note.answers import (
    AFTER,
    AFTER_SCHOOLS,
    BACKGROUND,
    BEFORE,
    GAP,
    IMMIGRANT,
    PERCENT,
    SECTOR,
    SEX,
    UNKNOWN,
    Followed,
    Grouping,
)
from pisalens.analyses.note.reasons import Reason
from pisalens.analyses.note.views.cells import Cell, Track, explained, tracks_table
from pisalens.analyses.note.views.lines import INTERVALS, draw_tracks
from pisalens.analyses.note.views.phrases import Moved, changes_sentence, joined
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.sentences import capitalised
from pisalens.present.views import TitledTable

MOST_COLUMNS = 4
MANY_UNKNOWN = 10
"""From this percentage, a sentence says how many students belong to neither group."""
HEADINGS = {
    GAP: "Gap",
    BEFORE: "Gap where background is known",
    AFTER: "Gap after accounting for background",
    AFTER_SCHOOLS: "Gap after accounting for the school's intake too",
}
AMONG = {
    AFTER: "Among students of similar background",
    AFTER_SCHOOLS: "Among students of similar background in schools with a similar intake",
}


@dataclass(frozen=True)
class GapView:
    """One grouping, in the words of the note."""

    grouping: Grouping
    one: str
    other: str
    meaning: str = ""
    """A sentence on who is in the groups."""
    note: str = ""
    """What the table adds on whom it counts."""
    counted: str = "all students"
    """Whom the gap before background is of."""

    def gap_words(self, gap: Cell) -> str:
        if not gap.sign:
            return f"there was no clear gap between {self.one} and {self.other}"
        side = "higher" if gap.sign > 0 else "lower"
        return f"{self.one} scored {gap.size} {side} than {self.other}"

    def moved(self, track: Track) -> Moved:
        """A gap only widens or narrows while one and the same group is clearly ahead."""

        def words(change: Cell, since: int) -> str:
            then, now = track.known[since], track.known[max(track.values)]
            if then.sign and then.sign == now.sign:
                return f"{'widened' if change.sign == now.sign else 'narrowed'} by {change.size}"
            return f"moved {change.size} in favour of {self.one if change.sign > 0 else self.other}"

        return words

    def findings(self, part: Followed, atlas: Atlas) -> Iterator[str]:
        track = Track.of(part, GAP)
        if not track.known:
            return
        year, gap = max(track.known.items())
        opening = [f"In {year}, {self.gap_words(gap)}{_doubt(gap)}."]
        if isinstance(lack := track.values[part.year], Reason):
            subject = self.grouping.subject
            opening.insert(0, f"For {part.year}, the gap by {subject} is unknown, as {lack.words}.")
        # The first finding also opens the note, so it holds what a reader must not miss.
        is_news, changes = gap.sign or track.has_clear_change, ""
        if year == part.year and is_news:
            opening.append(changes_sentence("The gap", track, self.moved(track)))
        elif year == part.year:
            changes = changes_sentence(f"The gap among {self.counted}", track, self.moved(track))
        adjusted, after = [*self._after_background(part, year, gap)], Track.of(part, AFTER).known
        if year in after and after[year].sign != gap.sign:
            opening.append(adjusted[0].pop(0))
        said = [opening, [changes, self._unknown_sentence(part)], *adjusted]
        yield from filter(None, (joined(*sentences) for sentences in said))
        yield from self._groups(part, year)

    def _after_background(self, part: Followed, year: int, gap: Cell) -> Iterator[list[str]]:
        """Write the sentences on each adjusted gap, of which the first gives that gap."""
        for measure, words in AMONG.items():
            track = Track.of(part, measure)
            # Whoever reads only this sentence would take it to be of the latest cycle.
            among = words if year == part.year else f"In {year}, {words[0].lower()}{words[1:]}"
            if isinstance(after := track.values.get(year), Reason):
                yield [f"{among}, the gap cannot be measured, as {after.words}."]
            if not isinstance(after, Cell):
                return
            sentences = [f"{among}, {self.gap_words(after)}{_doubt(after)}."]
            before = Track.of(part, BEFORE).known.get(year, gap)
            if self.gap_words(before) != self.gap_words(gap):
                sentences.append(
                    "Accounting for background leaves out students whose background is unknown. "
                    f"Among the rest, before accounting for it, {self.gap_words(before)}."
                )
            if measure == AFTER and year == part.year:
                subject = "The gap after accounting for background"
                sentences.append(changes_sentence(subject, track, self.moved(track)))
            yield sentences

    def _unknown_sentence(self, part: Followed) -> str:
        many = [
            f"{cell.text}% in {year}"
            for year, cell in Track.of(part, UNKNOWN).known.items()
            if cell.value >= MANY_UNKNOWN
        ]
        subject = self.grouping.subject
        left_out = f"The gap leaves out students whose {subject} is unknown"
        return f"{left_out}: {listing(many)}." if many else ""

    def _groups(self, part: Followed, year: int) -> Iterator[str]:
        shares = Track.of(part, PERCENT)
        if share := shares.known.get(year):
            yield joined(
                f"In {year}, {self.one} were {share.text}% of students.",
                changes_sentence("That share", shares) if year == part.year else "",
            )
        means = self._means(part) if year == part.year else {}
        # The sentence on the gap has already said why a group's change is missing.
        means = {who: own for who, own in means.items() if len(own.known) > 1}
        if len(means) > 1 and len({changes_sentence("", own) for own in means.values()}) == 1:
            means = {"each group": means[self.one]}
        said = (changes_sentence(f"The mean score of {who}", own) for who, own in means.items())
        yield from filter(None, [joined(*said)])

    def _means(self, part: Followed) -> dict[str, Track]:
        named = zip((self.one, self.other), self.grouping.sides, strict=True)
        return {who: own for who, side in named if (own := Track.of(part, side)).values}

    def draw(self, part: Followed, atlas: Atlas) -> Chart | None:
        if not (gap := Track.of(part, GAP)).known:
            return None
        if self.grouping is BACKGROUND:
            means = {capitalised(who): own for who, own in self._means(part).items()}
            return draw_tracks(part, atlas, means, "Mean score")
        gaps = {
            f"Among {self.counted}": gap,
            AMONG[AFTER]: Track.of(part, AFTER),
        }
        return draw_tracks(part, atlas, gaps, "Gap in score points", zero=True, has_values=False)

    def caption(self, part: Followed) -> str:
        shown = "Each point is a group's mean score."
        if self.grouping is not BACKGROUND:
            shown = (
                f"Each point is the mean score of {self.one} minus that of {self.other}. A gap "
                "whose bar crosses zero could be chance."
            )
        return joined(self.meaning, shown, INTERVALS)

    def tables(self, part: Followed, atlas: Atlas) -> Iterator[TitledTable]:
        gaps = {measure: own for measure in HEADINGS if (own := Track.of(part, measure)).values}
        if not gaps[GAP].known:
            return
        if BEFORE in gaps and _rounded(gaps[BEFORE]) == _rounded(gaps[GAP]):
            del gaps[BEFORE]
        groups = {f"Mean of {who}": own for who, own in self._means(part).items()}
        if (shares := Track.of(part, PERCENT)).values:
            groups[f"{capitalised(self.one)}, in percent"] = shares
        if self._unknown_sentence(part):
            groups["Unknown, in percent"] = Track.of(part, UNKNOWN)
        headed = {HEADINGS[measure]: own for measure, own in gaps.items()}
        by, minus = self.grouping.subject, f"A gap is {self.one} minus {self.other}."
        if len(groups) + len(headed) <= MOST_COLUMNS:
            yield explained(f"Results by {by}", tracks_table(groups | headed), minus, self.note)
            return
        yield explained(f"The gap by {by}", tracks_table(headed), minus, self.note)
        yield explained(f"The groups by {by}", tracks_table(groups))

    def figure(self, title: str) -> Figure[Followed]:
        return Figure(title, self.caption, self.draw, findings=self.findings, leads=True)


def _doubt(gap: Cell) -> str:
    """No clear gap is not the same as no gap, so say how large it could be."""
    if gap.sign:
        return ""
    behind, ahead = gap.points(gap.low), gap.points(gap.high)
    return f": the former could be anywhere from {behind} behind to {ahead} ahead"


def _rounded(track: Track) -> dict[int, tuple[str, int]]:
    return {year: (cell.text, cell.sign) for year, cell in track.known.items()}


_KNOWN_ONLY = (
    "The gap after accounting for background is of the students whose background is known."
)
BY_SEX = GapView(SEX, "girls", "boys", note=_KNOWN_ONLY)
BY_BACKGROUND = GapView(
    BACKGROUND,
    "the most advantaged quarter of students",
    "the least advantaged quarter",
    "In each cycle, the country's students are cut into quarters by socio-economic background.",
)
BY_IMMIGRATION = GapView(
    IMMIGRANT,
    "students with an immigrant background",
    "other students",
    "A student has an immigrant background if both parents were born abroad.",
    _KNOWN_ONLY,
)
BY_SECTOR = GapView(
    SECTOR,
    "students in private schools",
    "students in public schools",
    note="All columns count the students whose background is known. The gaps after accounting for "
    "it count those who have their like in the other sector.",
    counted="students whose background is known",
)
