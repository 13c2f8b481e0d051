"""How a note's numbers came about, and where each cycle holds its questions."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.note.answers import Followed, Predicted, Sources, Standing
from pisalens.analyses.note.sources import GROUPINGS
from pisalens.analyses.predictors.labels import full_names
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.views import TitledTable


def of_standing(part: Standing) -> Iterator[str]:
    yield (
        "A gap or a change is called clear only if its 95% interval leaves out zero. Each is "
        "tested on its own, so in a long note the odd one may look clear by chance."
    )
    if part.standing["rank"].count():
        yield (
            "The ranks that chance allows lie below every country that is clearly higher, and "
            "above every one that is clearly lower."
        )


def of_changes(part: Followed) -> Iterator[str]:
    if not part.trends["since"].count():
        return
    yield "Each change runs from an earlier cycle to the latest, under the latest one's levels."
    if part.trends["link_error"].count():
        yield (
            "Its interval allows for both samples, and for the link error: the uncertainty of "
            "putting two cycles' tests on one scale. That cancels in a gap between groups."
        )


def of_gaps(part: Followed) -> Iterator[str]:
    yield (
        "The gaps by sex and by immigrant background after accounting for background come from a "
        "linear regression on the socio-economic index. Those between sectors come from a curve "
        "fitted where public and private schools overlap in background, and are withheld where "
        "they overlap too little or too few schools carry them."
        if part.run.settings["adjustment"] == "overlap"
        else "The gaps after accounting for background come from linear regressions on the "
        "socio-economic index."
    )


def of_predictors(part: Predicted) -> Iterator[str]:
    study, names = part.study, full_names(part.study)
    models = study.performance["model"].unique(maintain_order=True)
    yield (
        "Following Bayirli, Kaygun and Öz (2023), achievement in the latest cycle was predicted "
        f"from students' answers by {listing(names.get(name, name).lower() for name in models)}. "
        "A predictor's strength is how much worse the models predict when its answers are "
        "shuffled among students."
    )
    if part.most_alike is not None:
        yield (
            "The distance between two countries is the typical difference between their linear "
            "models' predictions for the same students, in standard deviations of the score."
        )


def of_sources(part: Sources) -> Iterator[str]:
    if index := part.background:
        yield f"Background is measured by {index.name}: {index.title}."


def sources(part: Sources, atlas: Atlas) -> Iterator[TitledTable]:
    subjects = {grouping.question: grouping.subject.capitalize() for grouping in GROUPINGS}
    named = part.sources.select(
        "year",
        Question=pl.col("question").replace(subjects),
        column=pl.col("column").fill_null("absent"),
    )
    yield TitledTable(
        "The column behind each question, in each cycle's files",
        named.pivot("year", index="Question", values="column"),
        is_diagnostic=True,
    )
