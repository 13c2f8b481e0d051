"""The methods in words fit for a paper, and their references."""

from collections.abc import Iterator, Sequence

from pisalens._version import __version__
from pisalens.engine.estimates import too_few
from pisalens.present.report import Document
from pisalens.present.results import Run
from pisalens.present.views import views_of

LONG_PARAGRAPH = 600


def design(run: Run) -> str:
    """Say how the estimates and their intervals came about."""
    computed = f"under the {run.respondents.singular} weight and every replicate weight"
    variance = "the sampling variance from the replicates"
    if run.has_scores:
        computed = f"for every plausible value {computed}"
        variance += " plus the variance between plausible values"
    return (
        f"Except where stated, each statistic was computed {computed}. Its variance is {variance}, "
        "and its 95% interval is normal. Averages count each country once. Results for "
        f"{too_few(run.respondents)} are flagged in the tables and left out of the figures. "
        "Any departure from the full design is listed in the notes."
    )


def references(report: Document) -> list[str]:
    return sorted({entry for part in report.parts for entry in views_of(part).references})


def methods(report: Document) -> list[str]:
    """Write a paragraph on the data, and some for each study."""
    opening = [f"The data ({report.run.source}) were analysed with pisalens {__version__}."]
    if any(views_of(part).uses_design for part in report.parts):
        opening.append(design(report.run))
    paragraphs = [opening, *(views_of(part).methods(part) for part in report.parts)]
    distinct = dict.fromkeys(tuple(filter(None, sentences)) for sentences in paragraphs)
    return [text for sentences in distinct for text in _broken_up(sentences)]


def _broken_up(sentences: Sequence[str]) -> Iterator[str]:
    """Join sentences into paragraphs that are short enough to read."""
    text = ""
    for sentence in sentences:
        if len(text) > LONG_PARAGRAPH:
            yield text
            text = ""
        text = f"{text} {sentence}".lstrip()
    if text:
        yield text
