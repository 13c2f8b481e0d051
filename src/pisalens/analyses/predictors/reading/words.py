"""The phrases that study 1's sentences share."""

from collections.abc import Iterable
from math import floor, log10

from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import kind_of, some_of


def goal(study: PredictorsStudy) -> str:
    """Name the threshold in short, as in `489 points`."""
    cut = study.threshold.partition(", ")[0]
    return f"{cut} points" if cut[-1].isdigit() else "their country's median score"


def explained_goal(study: PredictorsStudy) -> str:
    """Name the threshold with what it is, as in `489 points (the OECD average)`."""
    meaning = study.threshold.partition(", ")[2]
    return f"{goal(study)} ({meaning})" if meaning else goal(study)


def outcome(study: PredictorsStudy) -> str:
    """Say what is predicted."""
    return "a student's score" if study.is_score else f"who reaches {explained_goal(study)}"


def curve_subject(study: PredictorsStudy) -> str:
    """Say what a curve shows."""
    return "the expected score" if study.is_score else f"the share who reach {goal(study)}"


def in_lower_case(name: str) -> str:
    """Fit a model's name into a sentence. An acronym keeps its capitals."""
    return name[:1].lower() + name[1:] if name[1:2].islower() else name


def country_in_question(study: PredictorsStudy, atlas: Atlas) -> str | None:
    """Give the picked country, even if the study lacks it, or else the study's only one."""
    return atlas.focus or atlas.sole_among(study.sample["country"].to_list())


@once_per_study
def score_digits(study: PredictorsStudy) -> int:
    """Choose the decimals of score points to suit a scale of any size."""
    errors = study.performance.filter(metric="rmse")["estimate"].to_list()
    return max(1 - floor(log10(max(errors, default=1) or 1)), 0)


def everyone(study: PredictorsStudy) -> str:
    """Count the study's countries, as in `35 countries and regions`."""
    return f"{study.sample.height} {kind_of(study.sample['country'])}"


def some_countries(study: PredictorsStudy, some: int) -> str:
    """Count some among all of the study's countries."""
    return some_of(some, study.sample.height, kind_of(study.sample["country"]))


def quoted(labels: Iterable[str], *more: str) -> str:
    return listing([*(f"“{label}”" for label in labels), *more])


@once_per_study
def _titles(study: PredictorsStudy) -> dict[str, str]:
    return dict(in_plain_words(study.missingness, study).select("variable", "label").iter_rows())


def in_full(study: PredictorsStudy, variable: str) -> str:
    """Give one variable's own label, without those of its near-duplicates."""
    return _titles(study)[variable]


def absence(study: PredictorsStudy, country: str, atlas: Atlas) -> str:
    """Say why the study lacks a country, or nothing if it has it."""
    if country in study.sample["country"]:
        return ""
    opening = f"{country} is left out of the predictors: "
    notes = (note.removeprefix(opening) for note in study.notes if note.startswith(opening))
    # What follows a semicolon is a remedy, for whoever runs the study.
    reason = next(notes, "it has no students who could be analysed").partition(";")[0]
    return f"There are no predictors for {atlas.in_a_sentence(country)}: {reason.rstrip('.')}."
