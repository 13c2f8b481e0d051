"""A country's top predictors, their directions and its nearest countries, on planted truths."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pisalens
from pisalens.analyses.predictors.reading import alike, top
from pisalens.analyses.predictors.reading.curves import Pattern, Point, direction_of
from pisalens.analyses.predictors.reading.plain_labels import plain_labels
from pisalens.analyses.predictors.reading.scales import scale_of
from pisalens.present.atlas import Atlas
from pisalens.present.views import views_of

BOOKS = ["0-10", "11-25", "26-100", "101-200", "More than 200"]
STEP, SIDE = pl.col("step"), pl.col("A") * 45
EFFECTS = {
    "DEU": 35 * STEP,
    "DNW": 35 * STEP,
    "AUT": 30 * STEP + SIDE / 3,
    "NLD": -35 * STEP,
    "FRA": 30 * (STEP**2 - 2),
    "ITA": 0 * STEP,
    "ESP": 32 * STEP + SIDE,
}
"""Books help, but harm in the Netherlands, make a U in France, and tie with A in Spain."""


@pytest.fixture(scope="module", params=["threshold", "score"])
def study(request):
    rng, count = np.random.default_rng(3), 1200 * len(EFFECTS)
    steps = rng.integers(-2, 3, count)
    students = pl.DataFrame(
        {
            "CNT": np.repeat([*EFFECTS], 1200),
            "CNTSCHID": np.arange(count) // 30,
            "W_FSTUWT": rng.uniform(1, 2, count),
            "step": steps,
            "BOOKS": np.array(BOOKS)[steps + 2],
            "A": rng.integers(-3, 4, count) / 2,
            "B": rng.choice(["Yes", "No"], count),
        }
    )
    effect = pl.coalesce(pl.when(CNT=code).then(own) for code, own in EFFECTS.items())
    return pisalens.predictors(
        students.with_columns(PV1MATH=489 + effect + rng.normal(0, 60, count)),
        cycle="pisa2018",
        variables="BOOKS,A,B",
        outcome=request.param,
        models="lr",
        folds=3,
        jobs=1,
    )


def atlas_of(study, focus=None):
    return Atlas(study.run.country_names, focus)


@pytest.mark.parametrize(
    ("code", "pattern", "answers", "words"),
    [
        ("DEU", Pattern.RISES, [0, 4], r"goes up, .* rises, from"),
        ("NLD", Pattern.FALLS, [0, 4], r"goes up, .* falls, from"),
        ("FRA", Pattern.DIPS, [0, 2, 4], r"does not work one way: .* falls from .* then rises"),
    ],
)
def test_a_planted_direction_is_told(study, code, pattern, answers, words):
    (first,) = top.top_predictors(study, code)
    assert (first.variable, first.direction.pattern) == ("BOOKS", pattern)
    assert [point.answer for point in first.direction.points] == [BOOKS[n] for n in answers]
    assert re.search(words, top.direction_sentence(study, first))


def test_the_numbers_of_a_direction_are_cells_of_its_table_and_of_the_curves(study):
    for code in EFFECTS:
        for each in top.top_predictors(study, code):
            cells = top.predictors_table(study, [each])["estimate"]
            said = re.findall(
                r"(\d+)(?:%| points (?:above|below))", top.direction_sentence(study, each)
            )
            assert said == [f"{abs(cell):.0f}" for cell in cells]
            own = study.curves.filter(country=code, variable=each.variable)
            assert set(cells) <= set(own["estimate" if study.is_score else "percent_above"])


def test_a_tie_a_clear_lead_and_no_effect_are_each_called_so(study):
    said = {code: top.leaders_sentence(study, code, atlas_of(study)) for code in EFFECTS}
    assert re.search("too close to “(A|BOOKS)” to be sure", said["ESP"])
    assert said["NLD"].startswith("In the Netherlands, the strongest")
    assert said["NLD"].endswith("“BOOKS”. No other stands out from chance.")
    assert "do not clearly predict" in said["ITA"] and not top.top_predictors(study, "ITA")
    assert study.is_score or "489 points (the published OECD average)" in said["DEU"]


def test_a_first_place_that_could_be_chance_is_not_called_the_strongest(study):
    is_b = pl.col("variable") == "B"
    wild = study.importance.with_columns(
        pl.when(is_b).then(2.0).otherwise(name).alias(name) for name in ("estimate", "se")
    )
    said = top.leaders_sentence(replace(study, importance=wild), "DEU", atlas_of(study))
    assert "“BOOKS” clearly predicts" in said and "“B” seems stronger" in said


def test_a_region_is_not_its_own_countrys_nearest(study):
    assert study.neighbours.filter(country="DEU", rank=1)["neighbour"].item() == "DNW"
    for code, own in (("DEU", "DNW"), ("DNW", "DEU")):
        nearest = alike.most_alike(study, code)["other"].to_list()
        assert nearest[0] == "AUT" and own not in nearest
    assert "Germany is most like Austria" in alike.alike_sentence(study, "DEU", atlas_of(study))


def test_a_count_takes_no_region_for_a_country(study):
    said = " ".join(views_of(study).every_finding(study, atlas_of(study)))
    assert "7 countries and regions" in said
    assert not re.search("7 countries(?! and regions)", said)


def test_a_country_like_all_others_is_given_no_nearest(study):
    same = replace(study, distances=study.distances.with_columns(told_apart=False))
    assert alike.most_alike(same, "DEU").is_empty()
    assert "from any other country" in alike.alike_sentence(same, "DEU", atlas_of(study))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 6)), min_size=3, max_size=8))
def test_a_curve_runs_one_way_only_if_no_part_clearly_runs_the_other(values):
    curve = [Point(str(n), True, True, y, y - r, y + r) for n, (y, r) in enumerate(values)]
    later = [(one, other) for n, one in enumerate(values) for other in values[n + 1 :]]
    rises = any(y + r < z - s for (y, r), (z, s) in later)
    falls = any(z + s < y - r for (y, r), (z, s) in later)
    expected = {
        (False, False): {Pattern.UNCLEAR},
        (True, False): {Pattern.RISES},
        (False, True): {Pattern.FALLS},
        (True, True): {Pattern.PEAKS, Pattern.DIPS},
    }
    assert direction_of(curve).pattern in expected[rises, falls]


@pytest.mark.parametrize(
    ("coded", "order"),
    [
        ("Yes|No|I don't know", [1, 0]),
        ("Tick|No tick", [1, 0]),
        ("Always|Almost always|Sometimes|Never", [3, 2, 1, 0]),
        (
            "ISCED 3A|ISCED 3B, 3C|ISCED 2|ISCED 1|He did not complete  ISCED level 1",
            [4, 3, 2, 1, 0],
        ),
        ("University or Higher|Post-secondary but not University|Upper Secondary", [2, 1, 0]),
        ("<ISCED level 2> or below|<ISCED level 4 or 5>|<ISCED level 6,7 or 8>", [0, 1, 2]),
        ("None or very few (0 - 10 books)|Enough to fill one shelf (11 - 25 books)", [0, 1]),
        ("No|Yes, one year or less|Yes, more than one year", [0, 1, 2]),
        ("No time|Less than 2 hours|2 up to 4 hours", [0, 1, 2]),
        ("1 or younger|2|6 or older|Did not attend|Do not remember", [0, 1, 2]),
        ("Native|Second-generation|First-generation", []),
        ("Region 1|Region 2|Region 3", []),
        ("Two|None|One", []),
    ],
)
def test_answers_run_from_less_to_more_if_they_have_an_order(coded, order):
    plain = plain_labels(coded.split("|"))
    answers = [plain[label] for label in coded.split("|")]
    assert scale_of(answers, are_coded=True).steps == [answers[place] for place in order]
    assert not any("ISCED" in answer for answer in answers)


@pytest.mark.parametrize(
    ("beside", "degree"),
    [("ISCED 5A", "a doctorate"), ("ISCED 8", "a bachelor's degree"), ("", "a university degree")],
)
def test_the_sixth_level_of_education_is_named_by_its_edition(beside, degree):
    label = "Mother holds ISCED 6"
    assert plain_labels([label, beside])[label] == f"Mother holds {degree}"


def found(study, figure, focus=None):
    return " ".join(views_of(study).figures[figure].findings(study, atlas_of(study, focus)))


def drawn_rows(study, figure, focus=None):
    """Give the rows of each of a figure's sets of data."""
    datasets = pisalens.plot(study, figure, focus=focus).to_dict(validate=False)["datasets"]
    return [json.loads(rows) for rows in datasets.values()]


def curves_name(study):
    return "dependence" if study.is_score else "what_if"


def test_the_figure_the_table_and_the_finding_name_one_top_predictor(study):
    # A second model that is keener on A, so that the models and their mean all differ.
    keener = pl.col("estimate") * pl.when(variable="A").then(3).otherwise(0.5)
    other = study.importance.with_columns(keener, model=pl.lit("gb"))
    both = replace(study, importance=study.importance.vstack(other))
    means = both.importance.group_by("country", "label").agg(pl.mean("estimate"))
    overall, by_country, *_ = (each.frame for each in views_of(both).tables(both, atlas_of(both)))
    firsts = set()
    for code in (None, "ESP", "AUT"):
        own = (
            means.filter(country=code) if code else means.group_by("label").agg(pl.mean("estimate"))
        )
        firsts.add(first := own.top_k(1, by="estimate")["label"].item())
        table = by_country.filter(country=code)["Strongest"] if code else overall["question"]
        assert drawn_rows(both, "country_importance", code)[0][0]["name"] == table[0] == first
        assert f"is “{first}”" in found(both, "country_importance", code)
    assert firsts == {"A", "BOOKS"}


def test_the_bars_of_a_curve_run_from_less_to_more_and_show_the_findings_numbers(study):
    books, *others = drawn_rows(study, curves_name(study), "NLD")
    assert [row["name"] for row in books] == BOOKS
    assert ["No", "Yes"] in [[row["name"] for row in rows] for rows in others]
    ends = [row["text"].lstrip("+-") for row in (books[0], books[-1])]
    assert re.search("from {} .* to {} ".format(*ends), found(study, curves_name(study), "NLD"))


def test_directions_are_counted_over_the_countries(study):
    said = found(study, curves_name(study))
    assert said.startswith("“BOOKS” clearly predicts in 6 of 7 countries and regions.")
    for part in (
        "rises as the answer goes up in 4 of them",
        "in 1 it falls",
        "in 1 it does not run one way",
    ):
        assert part in said
    assert "“B”" not in said and "no direction is told" in found(study, curves_name(study), "ITA")


def test_no_finding_or_figure_pairs_a_region_with_its_country(study):
    assert "Germany and North" not in found(study, "neighbours")
    assert "Westphalia" not in found(study, "country_map", "DEU")
    (rows,) = drawn_rows(study, "neighbours", "DEU")
    assert rows[0]["name"] == "1. Austria" and len(rows) == len(EFFECTS) - 2


def test_a_difference_names_the_country_where_the_answer_is_the_better_sign(study):
    for code, other in (("DEU", "the Netherlands"), ("NLD", "Germany")):
        pair = pl.col("country").is_in(["DEU", "NLD"]) & pl.col("other").is_in(["DEU", "NLD"])
        said = found(replace(study, distances=study.distances.filter(pair)), "differences", code)
        better = "the Netherlands" if "“0-10”" in said else "Germany"
        assert f"score in {better} than" in said and other in said


def test_every_figure_tells_a_country_that_it_lacks_why(study):
    atlas = Atlas({**study.run.country_names, "POL": "Poland"}, "POL")
    for name, figure in views_of(study).figures.items():
        if figure.draw(study, atlas) is not None:
            (said,) = figure.findings(study, atlas)
            assert said.startswith("There are no predictors for Poland"), name


def test_captions_describe_only_what_is_drawn(study):
    figures = views_of(study).figures
    assert "dash" not in figures["importance"].caption_for(study)
    for share in (0.1, 0.9):
        noisy = replace(study, country_map=study.country_map.with_columns(noise_share=share))
        assert ("hollow" in figures["country_map"].caption_for(noisy)) == (share > 0.5)
    nobody = pl.lit(None, pl.Int64)
    groups = study.groups.with_columns(group=nobody, smallest_supported_group=nobody)
    assert "colour" not in figures["profile_tree"].caption_for(replace(study, groups=groups))


def test_a_tree_of_indicators_names_the_picked_countrys_group():
    study = pisalens.tree("paper", groups=3)
    own = study.groups.filter(country="JPN")["group"].item()
    said = found(study, "indicator_tree", "JPN")
    assert f"Japan is in group {own}" in said
    for code, group in study.groups.filter(pl.col("country") != "JPN").iter_rows():
        assert (atlas_of(study).name(code) in said) == (group == own)


def test_a_large_group_is_counted_and_not_cut_short(study):
    codes = ["DEU", *(f"X{number}" for number in range(29))]
    numbers = [1] * 16 + [2] * 14
    groups = pl.DataFrame({"country": codes, "group": numbers, "smallest_supported_group": numbers})
    large = replace(study, groups=groups)
    assert found(large, "profile_tree") == "The tree has reliable groups of 16 and 14 countries."
    assert "Germany with the 15 others" in found(large, "profile_tree", "DEU")
