"""The commands that print one statistic."""

from typing import Any, Literal

from pisalens.cli.options import Grouping, Loading, Printing, given
from pisalens.cli.output import run_and_print

_GROUPING, _PRINTING, _LOADING = Grouping(), Printing(), Loading()
Comparable = Literal["mean", "sd", "percentiles", "levels", "shares"]


def _plain(name: str, summary: str) -> Any:
    """A command that takes a variable and nothing of its own."""

    def command(
        data: str,
        variable: str = "math",
        /,
        *,
        grouping: Grouping = _GROUPING,
        output: Printing = _PRINTING,
        loading: Loading = _LOADING,
    ) -> None:
        run_and_print(name, (data, variable), given(grouping, loading), output)

    command.__name__, command.__doc__ = name, summary
    return command


mean = _plain("mean", "The mean of a variable, or of math, read or scie.")
sd = _plain("sd", "The standard deviation.")
shares = _plain("shares", "The percentage of students in each category of a variable.")
ranking = _plain("ranking", "Countries by their mean, with those that each cannot be told from.")
equity = _plain("equity", "Gaps by ESCS quarter, the gradient, resilience and segregation.")


def percentiles(
    data: str,
    variable: str = "math",
    /,
    *,
    at: str | None = None,
    grouping: Grouping = _GROUPING,
    output: Printing = _PRINTING,
    loading: Loading = _LOADING,
) -> None:
    """Percentiles, and the range from the 10th to the 90th.

    Args:
        at: The percentiles; by default 10,25,50,75,90.
    """
    run_and_print("percentiles", (data, variable), given(grouping, loading, at=at), output)


def levels(
    data: str,
    variable: str = "math",
    /,
    *,
    cuts: str | None = None,
    grouping: Grouping = _GROUPING,
    output: Printing = _PRINTING,
    loading: Loading = _LOADING,
) -> None:
    """The percentage of students at each proficiency level.

    Args:
        cuts: Bounds of your own, such as 400,500,600.
    """
    run_and_print("levels", (data, variable), given(grouping, loading, cuts=cuts), output)


def correlation(
    data: str,
    x: str,
    y: str,
    /,
    *,
    method: Literal["pearson", "spearman"] | None = None,
    grouping: Grouping = _GROUPING,
    output: Printing = _PRINTING,
    loading: Loading = _LOADING,
) -> None:
    """The correlation of two variables.

    Args:
        method: Pearson's by default.
    """
    run_and_print("correlation", (data, x, y), given(grouping, loading, method=method), output)


def regress(
    data: str,
    formula: str,
    /,
    *,
    family: Literal["linear", "logistic"] | None = None,
    grouping: Grouping = _GROUPING,
    output: Printing = _PRINTING,
    loading: Loading = _LOADING,
) -> None:
    """Linear or logistic regression, as in "read ~ ESCS * sex".

    Args:
        family: By default, logistic if the outcome is a condition such as math >= 420.07.
    """
    run_and_print("regress", (data, formula), given(grouping, loading, family=family), output)


def gap(
    data: str,
    variable: str = "math",
    /,
    *,
    between: str | None = None,
    statistic: Comparable | None = None,
    grouping: Grouping = _GROUPING,
    output: Printing = _PRINTING,
    loading: Loading = _LOADING,
) -> None:
    """A difference between the groups of --by, or between percentiles or countries.

    Args:
        between: Two groups, percentiles (p90,p10) or countries (JPN,KOR or JPN,oecd); or average or
            oecd.
        statistic: What differs; the mean by default.
    """
    run_and_print(
        "gap",
        (data, variable),
        given(grouping, loading, between=between, statistic=statistic),
        output,
    )


def trend(
    *data: str,
    of: str | None = None,
    statistic: Literal[Comparable, "gap", "equity"] | None = None,
    between: str | None = None,
    link_error: str | None = None,
    escs: str | None = None,
    grouping: Grouping = _GROUPING,
    output: Printing = _PRINTING,
    loading: Loading = _LOADING,
) -> None:
    """Change across cycles, with link errors.

    Args:
        of: The variable; math by default.
        statistic: What changes; the mean by default.
        between: For a gap, as in the gap command.
        link_error: In score points, or one per earlier cycle, as in 2012=3.3,2015=2.3.
        escs: The OECD's trend ESCS file, if it does not lie with the data.
    """
    own = {
        "of": of,
        "statistic": statistic,
        "between": between,
        "link_error": link_error,
        "escs": escs,
    }
    run_and_print("trend", data, given(grouping, loading, **own), output)


COMMANDS: list[Any] = [
    mean,
    sd,
    percentiles,
    shares,
    levels,
    ranking,
    correlation,
    regress,
    gap,
    equity,
    trend,
]
