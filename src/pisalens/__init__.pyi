# Made by `python -m pisalens.cli.reference` from the requests. Edit those, not this.
import collections.abc
import numpy.typing
import pathlib
import pisalens.analyses.datasets
import pisalens.analyses.network.request
import pisalens.analyses.outputs
import pisalens.analyses.predictors.request
import pisalens.analyses.sectors.request
import pisalens.analyses.trees.request
import pisalens.data.dataset
import pisalens.present.report
import pisalens.present.results
import polars.dataframe.frame
import polars.expr.expr
import typing
from pisalens.data.dataset import Dataset as Dataset
from pisalens.errors import InputError as InputError
from pisalens.present.results import Result as Result

__version__: str

def demo(*, domain: str | collections.abc.Sequence[str] | None = None, focus: str | None = None, protocol: typing.Literal['survey', 'paper'] = 'survey', where: str | polars.expr.expr.Expr | None = None, seed: int = 1, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, variables: str | collections.abc.Sequence[str] | None = None, exclude: str | collections.abc.Sequence[str] | None = None, themes: collections.abc.Mapping[str, str | collections.abc.Sequence[str] | None] | None = None, outcome: typing.Literal['threshold', 'score'] | None = None, threshold: float | str | None = None, models: object = None, grid: collections.abc.Mapping[str, collections.abc.Mapping[str, collections.abc.Sequence[object]]] | None = None, indicators: object = None, groups: int | None = None, scaling: typing.Literal['minmax', 'none'] | None = None, year: int | None = None, derived: bool | None = None, missing: typing.Literal['level', 'fill', 'drop'] | None = None, balance: typing.Literal['weights', 'undersample'] | None = None, splits: typing.Literal['schools', 'students'] | None = None, folds: int | None = None, weighted: bool | None = None, intervals: typing.Literal['replicates', 'runs'] | None = None, unit: typing.Literal['variable', 'column'] | None = None, move_duplicates: bool | None = None, refit: bool | None = None, population: bool | None = None, top: int | None = None, top_from: typing.Literal['training', 'test'] | None = None, profile: typing.Literal['average', 'best'] | None = None, distance: typing.Literal['models', 'js', 'kl'] | None = None, svm_students: int | None = None, quantiles: int | str | None = None, reference: typing.Literal['full', 'typical'] | None = None, tau: float | None = None, trials: int | None = None, resample_trials: int | None = None, score: str | None = None, background: str | None = None, weighting: typing.Literal['equal', 'sample', 'population'] | None = None, resampling: typing.Literal['design', 'students'] | None = None, resamples: int | None = None, grades: object = None, grade_margin: float | None = None, link_error: float | str | collections.abc.Mapping[int | str, float | str] | None = None, escs: str | None = None, adjustment: typing.Literal['overlap', 'linear'] | None = None, jobs: int | None = None, scheduler: str | None = None, out: str | None = None, figures: str | collections.abc.Sequence[str] | None = 'svg') -> pisalens.present.report.Document:
    """A report on twelve simulated countries in three planted groups, to see what pisalens does.

    Args:
        domain: A score such as math, read or cil; several of them; or all.
        focus: A country to highlight and to write the findings about, or that of the note.
    """

def report(*data: object, domain: str | collections.abc.Sequence[str] | None = None, focus: str | None = None, protocol: typing.Literal['survey', 'paper'] = 'survey', where: str | polars.expr.expr.Expr | None = None, seed: int = 1, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, variables: str | collections.abc.Sequence[str] | None = None, exclude: str | collections.abc.Sequence[str] | None = None, themes: collections.abc.Mapping[str, str | collections.abc.Sequence[str] | None] | None = None, outcome: typing.Literal['threshold', 'score'] | None = None, threshold: float | str | None = None, models: object = None, grid: collections.abc.Mapping[str, collections.abc.Mapping[str, collections.abc.Sequence[object]]] | None = None, indicators: object = None, groups: int | None = None, scaling: typing.Literal['minmax', 'none'] | None = None, year: int | None = None, derived: bool | None = None, missing: typing.Literal['level', 'fill', 'drop'] | None = None, balance: typing.Literal['weights', 'undersample'] | None = None, splits: typing.Literal['schools', 'students'] | None = None, folds: int | None = None, weighted: bool | None = None, intervals: typing.Literal['replicates', 'runs'] | None = None, unit: typing.Literal['variable', 'column'] | None = None, move_duplicates: bool | None = None, refit: bool | None = None, population: bool | None = None, top: int | None = None, top_from: typing.Literal['training', 'test'] | None = None, profile: typing.Literal['average', 'best'] | None = None, distance: typing.Literal['models', 'js', 'kl'] | None = None, svm_students: int | None = None, quantiles: int | str | None = None, reference: typing.Literal['full', 'typical'] | None = None, tau: float | None = None, trials: int | None = None, resample_trials: int | None = None, score: str | None = None, background: str | None = None, weighting: typing.Literal['equal', 'sample', 'population'] | None = None, resampling: typing.Literal['design', 'students'] | None = None, resamples: int | None = None, grades: object = None, grade_margin: float | None = None, link_error: float | str | collections.abc.Mapping[int | str, float | str] | None = None, escs: str | None = None, adjustment: typing.Literal['overlap', 'linear'] | None = None, jobs: int | None = None, scheduler: str | None = None, out: str | None = None, figures: str | collections.abc.Sequence[str] | None = 'svg') -> pisalens.present.report.Document:
    """The main job: the overview, both studies and the sectors in one report.

    A part that the data cannot support is left out, and the report says why. The data of several
    cycles give a note on one country instead: where it stands, what changed and for whom, as a page
    and as a Word document.

    Args:
        data: For each cycle, a file, a zip, a folder, a frame, or what `load` gave.
        domain: A score such as math, read or cil; several of them; or all.
        focus: A country to highlight and to write the findings about, or that of the note.
    """

def predictors(data: object, *, domain: str | None = None, variables: str | collections.abc.Sequence[str] | None = None, exclude: str | collections.abc.Sequence[str] | None = None, themes: collections.abc.Mapping[str, str | collections.abc.Sequence[str] | None] | None = None, outcome: typing.Literal['threshold', 'score'] = 'threshold', threshold: float | str | None = None, models: object = None, grid: collections.abc.Mapping[str, collections.abc.Mapping[str, collections.abc.Sequence[object]]] | None = None, indicators: object = None, protocol: typing.Literal['survey', 'paper'] = 'survey', where: str | polars.expr.expr.Expr | None = None, seed: int = 1, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, groups: int | None = None, scaling: typing.Literal['minmax', 'none'] = 'minmax', year: int | None = None, derived: bool | None = None, missing: typing.Literal['level', 'fill', 'drop'] | None = None, balance: typing.Literal['weights', 'undersample'] | None = None, splits: typing.Literal['schools', 'students'] | None = None, folds: int | None = None, weighted: bool | None = None, intervals: typing.Literal['replicates', 'runs'] | None = None, unit: typing.Literal['variable', 'column'] | None = None, move_duplicates: bool | None = None, refit: bool | None = None, population: bool | None = None, top: int | None = None, top_from: typing.Literal['training', 'test'] | None = None, profile: typing.Literal['average', 'best'] | None = None, distance: typing.Literal['models', 'js', 'kl'] | None = None, svm_students: int | None = None, jobs: int | None = None, scheduler: str | None = None) -> pisalens.analyses.predictors.request.PredictorsStudy:
    """Study 1: what predicts achievement in each country, and which countries are alike in that.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
    """

def tree(*indicators: object, countries: str | collections.abc.Sequence[str] | None = None, groups: int | None = None, scaling: typing.Literal['minmax', 'none'] = 'minmax', year: int | None = None) -> pisalens.analyses.trees.request.TreeStudy:
    """Countries clustered on socio-economic indicators.

    A country that lacks an indicator is reported and left out, never filled in.

    Args:
        indicators: Indicator files or frames, or paper for the first paper's own table.
        countries: Codes, names, oecd or asia-pacific; by default all that have every indicator.
    """

def network(*data: object, domain: str | None = None, protocol: typing.Literal['survey', 'paper'] = 'survey', where: str | polars.expr.expr.Expr | None = None, seed: int = 1, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, quantiles: int | str | None = None, reference: typing.Literal['full', 'typical'] | None = None, tau: float | None = None, trials: int | None = None, resample_trials: int | None = None, score: str | None = None, background: str | None = None, weighting: typing.Literal['equal', 'sample', 'population'] | None = None, resampling: typing.Literal['design', 'students'] | None = None, resamples: int | None = None, jobs: int | None = None, scheduler: str | None = None) -> pisalens.analyses.network.request.NetworkStudy:
    """Study 2: which countries share a pattern of background and performance.

    There is a network for all, for public and for private schools, and with several cycles for each
    of those.

    Args:
        data: For each cycle, a file, a zip, a folder, a frame, or what `load` gave.
    """

def sectors(*data: object, grades: object = None, grade_margin: float | None = None, link_error: float | str | collections.abc.Mapping[int | str, float | str] | None = None, escs: str | None = None, domain: str | None = None, protocol: typing.Literal['survey', 'paper'] = 'survey', where: str | polars.expr.expr.Expr | None = None, seed: int = 1, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, adjustment: typing.Literal['overlap', 'linear'] | None = None, score: str | None = None, background: str | None = None, weighting: typing.Literal['equal', 'sample', 'population'] | None = None, resampling: typing.Literal['design', 'students'] | None = None, resamples: int | None = None, jobs: int | None = None) -> pisalens.analyses.sectors.request.SectorsStudy:
    """Public against private schools: their gaps, their grades, and segregation.

    With several cycles, it also gives the changes from each earlier cycle to the latest.

    Args:
        data: For each cycle, a file, a zip, a folder, a frame, or what `load` gave.
    """

def mean(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """The weighted mean of a variable in each country.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
    """

def sd(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """The standard deviation, which divides by the sum of the weights, as the OECD's does.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
    """

def percentiles(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, at: str | collections.abc.Sequence[float | str] = (10, 25, 50, 75, 90), by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Percentiles, without interpolation, and `p90 - p10` if both are among them.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
        at: The percentiles, as in 10,50,90.
    """

def shares(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """The percentage of students in each category of a variable.

    It counts the students who have a value. A category that a country lacks is 0 there.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
    """

def levels(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, cuts: str | collections.abc.Sequence[float] | None = None, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """The percentage of students at each proficiency level.

    The shares below level 2 and at level 5 or above follow. A score equal to a bound is in the
    higher level.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
        cuts: Bounds of your own, such as 400,500,600.
    """

def ranking(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Countries by their mean, with those that each cannot be told from.

    `above_next` says whether a country lies significantly above its lower neighbour, and
    `not_different_from` lists all that it cannot be told from, each pair at the 5% level. Small
    cells are not ranked.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
    """

def correlation(data: object, x: str, y: str, *, method: typing.Literal['pearson', 'spearman'] = 'pearson', by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """The correlation of two variables. Two sets of plausible values are paired by number.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        x: A variable or an expression.
        y: Another.
        method: Of the values, or of their ranks.
    """

def regress(data: object, formula: str | collections.abc.Sequence[str], *more: object, family: typing.Literal['linear', 'logistic', 'multinomial', 'quantile'] | None = None, at: str | collections.abc.Sequence[float | str] | None = None, odds: bool = False, margins: bool = False, predict: str | collections.abc.Sequence[str] | None = None, test: str | collections.abc.Sequence[str] | None = None, standardise: bool = False, missing: typing.Literal['drop', 'indicator'] = 'drop', losses: bool = False, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Linear, logistic, multinomial or quantile regression, with plausible values on either side.

    Several formulas are fitted on one sample: the students who have every variable of all of them.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        formula: Such as "read ~ ESCS * sex" or "math >= 420.07 ~ ESCS + IMMIG"; or several, with commas. An ending "| school" absorbs an effect for each school.
        more: Further formulas.
        family: By default, logistic if the outcome is a condition, and multinomial for C(X).
        at: The percentiles, as in 10,50,90. A quantile regression takes those by default.
        odds: Add the odds ratios of a logistic or multinomial fit.
        margins: Add each variable's average marginal effect.
        predict: Add predicted values across these variables, as in sex or ESCS=-1,0,1.
        test: Add a test that some terms are all zero, as in "IMMIG,ESCS:sex". Repeat it for more.
        standardise: Add the coefficients in standard deviations.
        missing: Leave out those who lack a predictor, or keep them with an indicator of that.
        losses: Add how many lack each variable, by country and group.
    """

def multilevel(data: object, formula: str, *, level_weights: str | collections.abc.Sequence[str] | None = 'oecd', se: typing.Literal['replicates', 'sandwich'] = 'replicates', by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """A two-level linear model of students or teachers within schools.

    Beside the coefficients it gives the variance components, `icc`, which is the percentage of the
    variance that lies between schools, and the percentage explained at each level.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        formula: Such as "read ~ ESCS + (1 | school)". For a random slope, write (1 + ESCS | school), or (1 + ESCS || school) without its covariance.
        level_weights: The weights at the two levels: oecd, school, or two variables, of which the first is the weight within the school and the second the school's.
        se: Where a two-level model's standard errors come from.
    """

def equity(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Gaps by ESCS quarter, the gradient, resilience and segregation.

    `strength` is the variance that ESCS explains; `resilient` the bottom quarter's students who
    score in the top quarter; `between_schools` the variance between schools; `social_inclusion` the
    variance in ESCS within schools; and `isolation` runs from 0 to 1 as the bottom quarter has
    schools to itself. Quarters are always the country's. `mean of all` is the mean score, with the
    students who lack ESCS.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: A variable or an expression, such as math or "math - read"; or several, with commas. By default, the survey's main score.
    """

def describe(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """A paper's first table: means and SDs, each category's percentage, and the percentage missing.

    Text, labelled answers and conditions are categories. C(X) takes any variable as categories,
    and I(X) as a number. Each variable is described among those who have a value for it.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: Variables or expressions with commas, such as math,ESCS,sex. By default, the survey's main score.
    """

def reliability(data: object, variables: str | collections.abc.Sequence[str], *, pairwise: bool = False, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Cronbach's alpha of some items, alpha without each, and item-total correlations.

    An item's correlation is with the sum of the others. Items count as they are coded: one that
    runs against the others is named, and reverse(X) turns it round.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variables: The items of one scale, with commas, such as "A,B,reverse(C)".
        pairwise: Take each pair of items from all who answered both, as rotated forms need.
    """

def decompose(data: object, formula: str, *, between: str | collections.abc.Sequence[str | int] | None = None, against: object = None, detail: bool = False, link_error: float | str | collections.abc.Mapping[int | str, float | str] | None = None, escs: str | None = None, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """How much of a gap between groups, or of a change between cycles, some variables explain.

    The gap is between the groups of the first variable in `by`, paired as in `gap`. With `against`,
    it is the change since that cycle, and `cycle` takes both years, as in 2015,2018.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        formula: The outcome and what may explain it, as in "read ~ ESCS + IMMIG".
        between: The two groups to compare, where there are more.
        against: The data of an earlier cycle, to decompose the change since.
        detail: Also the part that each category of a variable explains.
        link_error: With `against`, the link error in score points.
        escs: With `against`, the OECD's trend ESCS file, if it does not lie with the data.
    """

def statistic(data: object, function: collections.abc.Callable[[polars.dataframe.frame.DataFrame, numpy.typing.NDArray[numpy.float64]], float | collections.abc.Mapping[str, float]], variables: str | collections.abc.Sequence[str], *, by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Pools a function of your own, which is called for each plausible value and replicate.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        function: Takes a frame and its weights, and returns a number or a mapping from terms to numbers.
        variables: The frame's columns. It has a row for each student who has them all.
    """

def gap(data: object, variable: str | collections.abc.Sequence[str] | None = None, *, between: str | collections.abc.Sequence[str | int] | None = None, statistic: str | collections.abc.Callable[[polars.dataframe.frame.DataFrame, numpy.typing.NDArray[numpy.float64]], float | collections.abc.Mapping[str, float]] = 'mean', by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, at: str | collections.abc.Sequence[float | str] | None = None, cuts: str | collections.abc.Sequence[float] | None = None, method: typing.Literal['pearson', 'spearman'] | None = None, family: typing.Literal['linear', 'logistic', 'multinomial', 'quantile'] | None = None, odds: bool | None = None, margins: bool | None = None, predict: str | collections.abc.Sequence[str] | None = None, test: str | collections.abc.Sequence[str] | None = None, standardise: bool | None = None, missing: typing.Literal['drop', 'indicator'] | None = None, losses: bool | None = None, level_weights: str | collections.abc.Sequence[str] | None = None, se: typing.Literal['replicates', 'sandwich'] | None = None, pairwise: bool | None = None, against: object = None, detail: bool | None = None, link_error: float | str | collections.abc.Mapping[int | str, float | str] | None = None, escs: str | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """A difference in any statistic, between groups, percentiles or countries.

    With `by`, it is between the groups of the first variable, within those of any others: the first
    minus the second of two, true minus false, the top quarter minus the bottom, or else each minus
    the first.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        variable: What the statistic takes: a variable, two for a correlation, or a formula. By default, the survey's main score.
        between: The two sides: groups, percentiles (p90,p10), countries (JPN,KOR), or a country and an average (JPN,oecd). Just average or oecd compares every country with that.
        statistic: Any statistic, such as sd, levels or regress, whose own options can then be given. In Python, also a function as `statistic` takes it.
        at: The percentiles, as in 10,50,90. A quantile regression takes those by default.
        cuts: Bounds of your own, such as 400,500,600.
        method: Of the values, or of their ranks.
        family: By default, logistic if the outcome is a condition, and multinomial for C(X).
        odds: Add the odds ratios of a logistic or multinomial fit.
        margins: Add each variable's average marginal effect.
        predict: Add predicted values across these variables, as in sex or ESCS=-1,0,1.
        test: Add a test that some terms are all zero, as in "IMMIG,ESCS:sex". Repeat it for more.
        standardise: Add the coefficients in standard deviations.
        missing: Leave out those who lack a predictor, or keep them with an indicator of that.
        losses: Add how many lack each variable, by country and group.
        level_weights: The weights at the two levels: oecd, school, or two variables, of which the first is the weight within the school and the second the school's.
        se: Where a two-level model's standard errors come from.
        pairwise: Take each pair of items from all who answered both, as rotated forms need.
        against: The data of an earlier cycle, to decompose the change since.
        detail: Also the part that each category of a variable explains.
        link_error: With `against`, the link error in score points.
        escs: With `against`, the OECD's trend ESCS file, if it does not lie with the data.
    """

def trend(*data: object, of: str | collections.abc.Sequence[str] | None = None, link_error: float | str | collections.abc.Mapping[int | str, float | str] | None = None, escs: str | None = None, statistic: str | collections.abc.Callable[[polars.dataframe.frame.DataFrame, numpy.typing.NDArray[numpy.float64]], float | collections.abc.Mapping[str, float]] = 'mean', by: str | collections.abc.Sequence[str] | None = None, where: str | polars.expr.expr.Expr | None = None, average: typing.Literal['auto', 'oecd', 'selected', 'none'] = 'auto', countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None, at: str | collections.abc.Sequence[float | str] | None = None, cuts: str | collections.abc.Sequence[float] | None = None, method: typing.Literal['pearson', 'spearman'] | None = None, family: typing.Literal['linear', 'logistic', 'multinomial', 'quantile'] | None = None, odds: bool | None = None, margins: bool | None = None, predict: str | collections.abc.Sequence[str] | None = None, test: str | collections.abc.Sequence[str] | None = None, standardise: bool | None = None, missing: typing.Literal['drop', 'indicator'] | None = None, losses: bool | None = None, level_weights: str | collections.abc.Sequence[str] | None = None, se: typing.Literal['replicates', 'sandwich'] | None = None, pairwise: bool | None = None, between: str | collections.abc.Sequence[str | int] | None = None, against: object = None, detail: bool | None = None, jobs: int | None = None, table: str | None = None, digits: int | None = None) -> pisalens.present.results.Result:
    """Any statistic in each cycle, and its change from each earlier cycle to the latest.

    `cycle` takes the years, as in 2015,2018: one for each of the data, or those to pick from data
    that hold several. A gap in another statistic than the mean is named as in gap:sd.

    Args:
        data: For each cycle, a file, a zip, a folder, a frame, or what `load` gave.
        of: What the statistic takes: a variable, two, or a formula; by default the main score.
        link_error: In score points, or one for each earlier cycle, as in 2012=3.3,2015=2.3. Of several scores, name each, as in math:2015=2.3,read:2015=3.9.
        escs: The OECD's trend ESCS file, if it does not lie with the data.
        statistic: Any statistic, such as sd, levels or regress, whose own options can then be given. In Python, also a function as `statistic` takes it.
        at: The percentiles, as in 10,50,90. A quantile regression takes those by default.
        cuts: Bounds of your own, such as 400,500,600.
        method: Of the values, or of their ranks.
        family: By default, logistic if the outcome is a condition, and multinomial for C(X).
        odds: Add the odds ratios of a logistic or multinomial fit.
        margins: Add each variable's average marginal effect.
        predict: Add predicted values across these variables, as in sex or ESCS=-1,0,1.
        test: Add a test that some terms are all zero, as in "IMMIG,ESCS:sex". Repeat it for more.
        standardise: Add the coefficients in standard deviations.
        missing: Leave out those who lack a predictor, or keep them with an indicator of that.
        losses: Add how many lack each variable, by country and group.
        level_weights: The weights at the two levels: oecd, school, or two variables, of which the first is the weight within the school and the second the school's.
        se: Where a two-level model's standard errors come from.
        pairwise: Take each pair of items from all who answered both, as rotated forms need.
        between: The two sides: groups, percentiles (p90,p10), countries (JPN,KOR), or a country and an average (JPN,oecd). Just average or oecd compares every country with that.
        against: The data of an earlier cycle, to decompose the change since.
        detail: Also the part that each category of a variable explains.
    """

def load(data: object, *, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None) -> pisalens.data.dataset.Dataset:
    """Opens the data, and reads and checks the weights and scores. The rest is read on demand.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
    """

def variables(data: object, *words: object, countries: str | collections.abc.Sequence[str | int] | None = None, cycle: str | int | collections.abc.Sequence[str | int] | None = None, grade: int | str | None = None, sample: str | None = None, respondents: typing.Literal['students', 'teachers', 'schools', 'adults'] | None = None, define: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, object] | None = None, missing_codes: str | collections.abc.Mapping[str, object] | None = None, difficulties: object = None, weight: str | None = None, replicates: str | collections.abc.Sequence[str] | None = None, fay: float | None = None, factor: float | None = None, pvs: str | collections.abc.Sequence[str] | collections.abc.Mapping[str, str | collections.abc.Sequence[str]] | None = None, school: str | None = None, stratum: str | None = None, country: str | None = None) -> polars.dataframe.frame.DataFrame:
    """Searches the codebook: name, label, codes and countries covered.

    Args:
        data: A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.
        words: What the name or label must hold.
    """

def fetch(what: str | int, *, out: str | None = None, cognitive: bool = False, mirror: str | None = None) -> pathlib.Path:
    """Downloads a cycle or the indicators, and gives the folder.

    Args:
        what: A year such as 2018, or indicators.
        out: A folder of your own. Without it, the year then works as data.
        cognitive: Also the test responses, which points need.
        mirror: An address to use in place of each publisher's host.
    """

def simulate(folder: str, *, cycle: str | int = 'pisa2018', countries: int = 12, students: int = 3000, groups: int = 3, cognitive: bool = False, seed: int = 1) -> pisalens.analyses.datasets.Simulation:
    """Writes simulated files for invented countries, and the truth planted in them.

    Args:
        folder: Where to write.
        cycle: Whose layout to write, such as timss8-2019, icils2023, talis2018 or piaac2012.
        countries: How many.
        students: How many in each country; in TALIS teachers, in PIAAC adults.
        groups: Planted groups of countries, 1 to 4, which differ in predictors and in their pattern.
        cognitive: Also the file of test responses.
        seed: Another seed draws another sample of the same countries.
    """

def plot(result: pisalens.present.results.Result | pisalens.present.results.Study | pisalens.present.report.Document, figure: str | None = None, *, focus: str | None = None) -> pisalens.analyses.outputs.Chart:
    """One of a result's figures, as an Altair chart.

    Args:
        result: What a statistic, a study or `report` returned.
        figure: Its name; by default the result's first.
        focus: A country to highlight and to write the findings about.
    """

def save(result: pisalens.present.results.Result | pisalens.present.results.Study | pisalens.present.report.Document, out: str = 'pisalens-results', *, figures: str | collections.abc.Sequence[str] | None = 'svg', focus: str | None = None) -> pathlib.Path:
    """Writes report.html, the tables, the figures and run.json, and gives the report's path.

    An earlier run of another request moves into the subfolder `earlier`.

    Args:
        result: What a statistic, a study or `report` returned.
        out: The folder.
        figures: Figure formats to save beside SVG: pdf, png.
        focus: A country to highlight and to write the findings about.
    """

def table(results: object, file: str | None = None, *, title: str | None = None, digits: int | None = None, labels: collections.abc.Mapping[str, str] | None = None) -> pisalens.analyses.outputs.FinishedTable:
    """A table for a manuscript, of one statistic's result or of several side by side.

    It shows in a notebook. Its `text("tex")` gives LaTeX, Markdown or HTML, and `save` writes it.

    Args:
        results: What a statistic returned, or a list of such results.
        file: A .docx, .tex, .md, .html or .xlsx file to write.
        title: A title of your own.
        digits: The decimals in that table. By default, they follow the standard errors.
        labels: Your own labels, by the variables' names.
    """
