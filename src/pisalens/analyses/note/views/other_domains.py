"""The domains that have no chapter, in brief: the standing, and the change in the mean."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.note.answers import MEAN, Followed, OtherDomains, Standing
from pisalens.analyses.note.views.cells import Track, explained
from pisalens.analyses.note.views.lines import INTERVALS, draw_tracks
from pisalens.analyses.note.views.phrases import changes_sentence, joined
from pisalens.analyses.note.views.standing import Place, rank_sentence
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.views import TitledTable


def _means(part: OtherDomains) -> dict[str, Track]:
    return {mean.domain_label: Track.of(mean, MEAN) for _, mean in part.domains}


def findings(part: OtherDomains, atlas: Atlas) -> Iterator[str]:
    yield joined(*(_sentences(standing, mean, atlas) for standing, mean in part.domains))


def _sentences(standing: Standing, mean: Followed, atlas: Atlas) -> str:
    place = Place.of(standing)
    return joined(
        f"In {standing.domain_in_a_sentence}, the mean score in {standing.year} was "
        f"{place.mean.text}{place.beside_average}.",
        rank_sentence(standing, atlas),
        standing.caveat,
        changes_sentence("The score", Track.of(mean, MEAN)),
    )


def draw(part: OtherDomains, atlas: Atlas) -> Chart | None:
    if sum(len(track.known) for track in _means(part).values()) < 2:
        return None
    return draw_tracks(part, atlas, _means(part), "Mean score", has_values=len(part.domains) == 1)


def tables(part: OtherDomains, atlas: Atlas) -> Iterator[TitledTable]:
    columns = {}
    for standing, mean in part.domains:
        track = Track.of(mean, MEAN)
        periods = [f"Mean score in {year}" for year in track.values]
        periods += [f"Change since {year}" for year in track.changes]
        cells = dict(zip(periods, track.column(), strict=True)) | Place.of(standing).cells()
        columns[mean.domain_label] = {n: cell for n, cell in cells.items() if n != "Mean score"}
    rows = [*dict.fromkeys(name for own in sorted(columns.values(), key=len)[::-1] for name in own)]
    table = {"Measure": rows} | {label: [*map(own.get, rows)] for label, own in columns.items()}
    yield explained("The mean scores in the other subjects", pl.DataFrame(table))


FIGURE = Figure(
    "Mean scores in the other subjects",
    f"Each point is one cycle's mean score. {INTERVALS} Each subject has a scale of its own.",
    draw,
    findings=findings,
)
