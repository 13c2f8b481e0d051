"""Where the country stands in the latest cycle, from `ranking`."""

import polars as pl

from pisalens.analyses.ranking.standings import standings
from pisalens.analyses.study import TableRow
from pisalens.data.dataset import Dataset
from pisalens.engine.estimates import MEASURES, OECD_AVERAGE, Row
from pisalens.errors import UnsupportedError
from pisalens.present.results import Result

DIFFERENCE, PUBLISHED = "difference", "published"
HIGHER, PEER, LOWER = "clearly higher", "not clearly different", "clearly lower"
INTERNATIONAL, CENTRE = "the international average", "the centre of the scale"
"""What a cycle may publish beside its means. The centre is a fixed number, and no average."""
COLUMNS = {
    **dict.fromkeys(("domain", "country", "term"), pl.String),
    **MEASURES,
    **dict.fromkeys(("rank", "best_rank", "worst_rank", "ranked"), pl.Int64),
    "beside_focus": pl.String,
}


def standing_table(ranking: Result, data: Dataset, domain: str, country: str) -> pl.DataFrame:
    """List the ranking, and then the country's difference from the average.

    `best_rank` and `worst_rank` are the ranks that chance allows, among so many `ranked`.
    """
    ranked = [row for row in ranking.rows if row.country in ranking.country_names]
    codes = [row.country for row in ranked]
    if country not in codes:
        raise UnsupportedError(
            f"{data.country_names[country]} has too few students with a score in {domain} in "
            f"{data.title} for a note."
        )
    place, found = codes.index(country), standings(ranking)[country, ()]
    own, rows = ranked[place], [*map(_cells, ranked)]
    for other, code in enumerate(codes) if len(codes) > 1 else ():
        side = PEER if code in found.peers else HIGHER if other < place else LOWER
        allowed = {"best_rank": found.best, "worst_rank": found.worst, "ranked": len(codes)}
        more = allowed if code == country else {"beside_focus": side}
        rows[other] = {**rows[other], "rank": other + 1, **more}
    if average := next((row for row in ranking.rows if row.country not in codes), None):
        rows += [_cells(average), _cells(own.minus(average, DIFFERENCE))]
    elif published := _published_average(ranking, data, domain):
        name = data.cycle.scores.average_is
        rows.append({"country": name, "term": PUBLISHED, "estimate": published})
    return pl.DataFrame([{"domain": domain, **row} for row in rows], COLUMNS)


def average_name(ranking: Result, data: Dataset, domain: str) -> str:
    """Name the table's average. It takes the publisher's name only with the publisher's value."""
    average = next((row for row in ranking.rows if row.country not in ranking.country_names), None)
    if average is None:
        return data.cycle.scores.average_is
    among = " for such students" if ranking.where else ""
    if average.country == OECD_AVERAGE:
        return f"the OECD average{among}"
    if data.options.countries:
        return f"the average of the chosen countries{among}"
    name = data.cycle.scores.average_is
    if name == INTERNATIONAL and round(average.pooled[0]) == _published_average(
        ranking, data, domain
    ):
        return name
    return f"the average of the countries{among}"


def _cells(row: Row) -> TableRow:
    return {"country": row.country, "term": row.term, **row.measures}


def _published_average(ranking: Result, data: Dataset, domain: str) -> float | None:
    """It is that of all students in real countries, and so is no measure for any others."""
    if ranking.where or data.simulated or data.title != data.cycle.title:
        return None
    return facts.average if (facts := data.cycle.domains.get(domain)) else None
