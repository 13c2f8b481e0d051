"""Prepares each country's tasks, runs them, and gathers their results."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pisalens.analyses.predictors.answers import Groups, Population
from pisalens.analyses.predictors.encoding import MOST_SCORES
from pisalens.analyses.predictors.features import Feature, encode_all, make_problems
from pisalens.analyses.predictors.models import Candidate, Setting
from pisalens.analyses.predictors.models.choosing import choose_models
from pisalens.analyses.predictors.problem import Outcomes, Problem, Scored, Sums, Totals
from pisalens.analyses.predictors.request import SCORING
from pisalens.analyses.predictors.score.tallies import Explained
from pisalens.analyses.predictors.selection import Threshold
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.predictors.splits import Split, make_splits, one_pv_each
from pisalens.analyses.predictors.uncertainty import Uncertainty
from pisalens.analyses.study import TableRow
from pisalens.data.aliases import ALIASES
from pisalens.design.pooling import Floats, Positions, Replication, of_students
from pisalens.design.weighted import centred, covariances
from pisalens.engine.sample import Sample
from pisalens.engine.tasks import Failure, Task, task_seed
from pisalens.errors import UnsupportedError, listing
from pisalens.language.variable import Variable, pv_count

PROFILE_ALLOWANCE = 1.5
"""Replicates vary who is scored, but not who is trained on. So where profiles are resampled, one
plausible value at a time, the sampling variance is multiplied by 1 + this / plausible values."""


class Fit(NamedTuple):
    """The name of a task."""

    country: str
    model: str
    split: int


@dataclass(frozen=True)
class Plan:
    """What every country is asked."""

    score: Variable
    threshold: Threshold | None
    """Without one, the score itself is the outcome."""
    variables: Sequence[Variable]
    themes: Mapping[str, list[str]]
    models: Mapping[str, Candidate]
    settings: PredictorSettings
    seed: int
    is_selective: bool = False
    """Whether a `where` picks the students."""

    @property
    def whom(self) -> str:
        """Say what a student needs to be analysed."""
        needs = [f"have a score in {self.score.name}"]
        if self.is_selective:
            needs.append("meet `where`")
        if self.settings.missing == "drop":
            needs.append("have a value of every variable")
        return f"who {listing(needs)}"


@dataclass(frozen=True)
class Country:
    code: str
    replication: Replication
    """The design's, widened by the `PROFILE_ALLOWANCE`."""
    uncertainty: Uncertainty
    features: list[Feature]
    themes: dict[str, list[int]]
    problems: list[Problem]
    """There is one, or one for each plausible value if a predictor has them."""
    schools: Positions
    splits: list[Split]
    description: TableRow
    """Its row of the sample table."""
    missingness: list[TableRow]
    cells: list[Groups]
    """For each variable, the students at each point of its what-if curve."""
    share_above: Totals
    """In the population, shaped (plausible values, weights)."""
    scale: Floats | float
    """What turns a mean merit into a share: 1 for accuracy, and the score's variance for R²."""
    sums: dict[str, Sums] = field(default_factory=dict)
    chosen: dict[str, Counter[int]] = field(default_factory=dict)
    """By model: the results, and how often each setting won."""
    explained: dict[str, list[Explained]] = field(default_factory=dict)
    """By model and split, the SHAP values of the score."""

    @property
    def problem(self) -> Problem:
        return self.problems[0]

    @property
    def names(self) -> list[str]:
        return [feature.variable.name for feature in self.features]

    def label_of(self, unit: Sequence[int]) -> str:
        return " + ".join(self.features[member].variable.title for member in unit)

    def balanced(self, model: str, sums: Totals) -> Floats:
        """Turn sums by class into a share of students, with the two classes counting equally.

        With the score as the outcome, it is a share of the variance.
        """
        return np.asarray((sums / self.sums[model].students).mean(axis=-3) / self.scale)

    def importance(self, model: str) -> Floats:
        """Give the draws, shaped (variables, plausible values, weights)."""
        return self.balanced(model, self.sums[model].variables)


def prepare(
    sample: Sample, plan: Plan, all_students: int
) -> tuple[Country, dict[Fit, Task[Scored]]]:
    """Set up one country's problem, and the tasks that solve it."""
    settings, code = plan.settings, sample.country
    if not len(sample):
        raise UnsupportedError(f"it has no students {plan.whom}")
    features = encode_all(sample, plan.variables, settings.missing == "level")
    names = [feature.variable.name for feature in features]
    themes = {
        t: [names.index(n) for n in members if n in names] for t, members in plan.themes.items()
    }
    themes = {theme: members for theme, members in themes.items() if members}
    scores, full = sample.values(plan.score), sample.weights[0]
    labels: Outcomes = scores if plan.threshold is None else scores >= plan.threshold(scores, full)
    pvs = pv_count([plan.score, *(feature.variable for feature in features)])
    if len(labels) < pvs:
        labels = labels.repeat(pvs, axis=0)
    weights = (sample.weights / (full.mean() if settings.weighted else full)).astype(np.float32)
    problems = make_problems(
        sample, features, labels, weights[0].copy(), themes, settings.move_duplicates
    )

    schools = np.arange(len(sample)) if sample.schools is None else sample.schools
    splits = make_splits(
        labels, schools, settings, np.random.default_rng(task_seed(plan.seed, code))
    )
    if len(problems) > 1:
        splits = one_pv_each(splits)
    test_weights = [of_students(weights, split.test) for split in splits]
    refitter, refit_grid = _refitter(plan)
    tasks: dict[Fit, Task[Scored]] = {
        Fit(code, name, number): Task(
            SCORING,
            (
                problems[split.pvs[0] if len(problems) > 1 else 0],
                split,
                test_weights[number],
                model,
                grid,
                refit_grid if name == refitter else [],
                settings,
                task_seed(plan.seed, code, name, number),
            ),
            memory=_memory(problems[0], split, settings),
            keep=isinstance(model, str),
        )
        # Models take turns, so that on a first run each worker compiles another one's solver.
        for number, split in enumerate(splits)
        for name, (model, grid) in reversed([*plan.models.items()])
    }
    allowance = 1 + PROFILE_ALLOWANCE / len(labels)
    replication = replace(sample.replication, factor=sample.replication.factor * allowance)
    population = Population(labels, weights, schools, sample.replication)
    share_above = (labels.astype(np.float32) @ weights.T / weights.sum(axis=1)).astype(float)
    is_score = plan.threshold is None
    outcome, unit = ("mean_score", 1) if is_score else ("percent_above", 100)
    mean = unit * float(np.average(labels.mean(axis=0), weights=full))
    description = _describe(sample, {outcome: mean}, all_students, len(features))
    country = Country(
        code,
        replication,
        Uncertainty(code, sample.replication, settings.intervals == "runs", is_score),
        features,
        themes,
        problems,
        schools,
        splits,
        description,
        [*population.missingness(features, outcome, unit)],
        population.in_cells(problems) if settings.population else [],
        share_above,
        covariances(centred(labels), centred(labels), weights.astype(float)) if is_score else 1,
    )
    return country, tasks


def gather(
    country: Country, models: Iterable[str], results: dict[Fit, Scored | Failure]
) -> Country:
    """Add up a country's results, and take them out of `results`."""
    sums, chosen, explained = {}, {}, {}
    for model in models:
        scored = []
        for number in range(len(country.splits)):
            if isinstance(outcome := results.pop(Fit(country.code, model, number)), Failure):
                raise UnsupportedError(f"its {model} failed ({outcome.cause})")
            scored.append(outcome)
        chosen[model] = Counter(outcome.best for outcome in scored)
        slots = [split.slots for split in country.splits]
        sums[model] = Sums.total([outcome.sums for outcome in scored], slots)
        explained[model] = [outcome.explained for outcome in scored if outcome.explained]
    return replace(country, sums=sums, chosen=chosen, explained=explained)


def _refitter(plan: Plan) -> tuple[str | None, list[Setting]]:
    """Name the model whose tasks also refit the linear model, and give the grid for that."""
    if not plan.settings.refit:
        return None, []
    for name, (model, grid) in plan.models.items():
        if isinstance(model, str) and model == "lr":
            return name, grid
    return next(iter(plan.models)), choose_models("lr", None)["lr"].settings


def _memory(problem: Problem, split: Split, settings: PredictorSettings) -> int:
    levels = int(problem.encoding.level_starts[-1])
    # An SVM stores its kernel only if the quicker solver does not settle.
    gram = 4 * min(len(split.train), settings.svm_students) ** 2
    by_variable = 40 * len(split.pvs) * len(split.test) * len(problem.encoding.blocks)
    altered = 40 * min(levels * len(split.test) * len(split.pvs), MOST_SCORES)
    return gram + 8 * levels * len(split.train) + by_variable + altered


def _describe(sample: Sample, outcome: TableRow, all_students: int, variables: int) -> TableRow:
    students, schools = sample.counts()
    sex = sample.frame.get_column("sex", default=None)
    return {
        "country": sample.country,
        "students": students,
        **{
            label.lower(): None if sex is None else int((sex == code).sum())
            for code, label in ALIASES["sex"].value_labels.items()
        },
        "schools": schools,
        "left_out": all_students - students,
        **outcome,
        "variables": variables,
    }
