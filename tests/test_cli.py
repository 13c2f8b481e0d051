import io
import json

import polars as pl
import pytest
from helpers import QUICK, partition, sets

import pisalens


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        (
            ["mean", "math", "--by", "sex", "--where", "ESCS < 0"],
            lambda d: pisalens.mean(d, "math", by="sex", where="ESCS < 0"),
        ),
        (
            ["sd", "ESCS", "--countries", "XAA", "--countries", "xab"],
            lambda d: pisalens.sd(d, "ESCS", countries="XAA,XAB"),
        ),
        (
            ["percentiles", "read", "--at", "5,95"],
            lambda d: pisalens.percentiles(d, "read", at=[5, 95]),
        ),
        (
            ["shares", "sector", "--average", "none"],
            lambda d: pisalens.shares(d, "sector", average="none"),
        ),
        (["levels", "scie"], lambda d: pisalens.levels(d, "scie")),
        (["ranking"], pisalens.ranking),
        (
            ["correlation", "math", "ESCS", "--method", "spearman"],
            lambda d: pisalens.correlation(d, "math", "ESCS", method="spearman"),
        ),
        (
            ["regress", "read ~ ESCS + AGE", "--by", "sex"],
            lambda d: pisalens.regress(d, "read ~ ESCS + AGE", by="sex"),
        ),
        (["gap", "math", "--by", "sex,sector"], lambda d: pisalens.gap(d, "math", by="sex,sector")),
        (["equity"], pisalens.equity),
    ],
)
def test_each_statistic_prints_and_draws_what_its_function_returns(
    run, folder, data, tmp_path, arguments, call
):
    code, out, err = run(
        arguments[0], folder, *arguments[1:], "--format", "csv", "--plot", tmp_path / "a.svg"
    )
    expected = call(data).table
    assert code == 0
    assert pl.read_csv(io.StringIO(out), schema=expected.schema).equals(expected)
    assert "simulated" in err
    assert "Simulated data" in (tmp_path / "a.svg").read_text()


def test_tree_prints_countries_and_groups(run, tmp_path):
    code, out, _ = run(
        "tree",
        "paper",
        "--groups",
        3,
        "--scaling",
        "none",
        "--format",
        "json",
        "--plot",
        tmp_path / "a.pdf",
    )
    assert code == 0
    assert frozenset({"MAC", "SGP"}) in partition(pl.DataFrame(json.loads(out)), "group")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mean {folder}/SIMULATED_STU_QQ.sav math", "Did you mean SIMULATED_STU_QQQ.sav"),
        ("mean {other} math", "no data of a known survey"),
        ("mean {folder}/SIMULATED_truth.json math", "is not a survey data file"),
        ("mean {folder} ESSC", "no variable 'ESSC'. Did you mean ESCS"),
        ("mean {folder} maths", "Did you mean math"),
        ("mean {folder} CNT", "holds text"),
        ("mean {folder} math --countries Alandira", "Did you mean Alandria"),
        ("mean {folder} math --where ESCS<<", "not a SQL expression"),
        ("mean {folder} math --where 0<ESCS<1", "Join them with AND"),
        ("regress {folder} 400<=abs(math)<500~ESCS", "Join them with AND"),
        ("mean {folder} math --fay 0.3", "`--replicates`"),
        ("mean {folder} math --where sex='lady'", "Choose from Female and Male"),
        ("mean {folder} math --plot a.jpg", "Choose from svg, pdf and png"),
        ("mean {folder} math --jobs 0", "`--jobs` is 0"),
        ("mean {folder} math --colour red", "--colour"),
        ("mean {folder} math --by \udcff", "not a SQL expression"),
        ("network {folder} --figures jpg --out {out}", "Choose from svg, pdf and png"),
        ("mean 2019 math", "Did you mean 201"),
        ("regress {folder} math~ESCS+", "it ends early"),
        ("report {folder} --variables ST13Q01TA --out {out}", "Did you mean ST013Q01TA"),
        ("report {folder} --focus Atlantis --out {out}", "no country 'Atlantis'"),
        ("report {folder} --quantiles 40 --out {out}", "from 2 to 16"),
        ("report {folder} --threshold high --out {out}", "no threshold 'high'"),
        ("predictors {folder} --models xgb --out {out}", "Did you mean gb"),
        ("network {folder} --countries XAA --out {out}", "at least 3 countries"),
        ("network {folder} --protocol paper --out {out}", "cognitive file"),
        ("simulate {out} --students 9999999", "`--students`"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, folder, tmp_path, arguments, message):
    (other := tmp_path / "sales.csv").write_text("month,total\n1,20\n")
    code, out, err = run(
        *(
            word.format(folder=folder, other=other, out=tmp_path / "out")
            for word in arguments.split()
        )
    )
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert not (tmp_path / "out").exists()


def test_a_run_repeats_from_its_record(run, folder, tmp_path):
    options = [
        "--variables",
        QUICK["variables"],
        "--models",
        "lr",
        "--domain",
        "read,scie",
        "--resamples",
        5,
        "--seed",
        3,
    ]
    assert (
        run(
            "report",
            folder,
            *options,
            "--countries",
            "XAA,XAB,XAC",
            "--focus",
            "XAB",
            "--out",
            tmp_path / "a",
        )[0]
        == 0
    )
    assert (
        run("report", folder, "--settings", tmp_path / "a/run.json", "--out", tmp_path / "b")[0]
        == 0
    )
    first, second = (json.loads((tmp_path / name / "run.json").read_text()) for name in "ab")
    assert first["settings"] == second["settings"]
    assert first["seed"] == 3
    assert {
        name: digest for name, digest in first["files"].items() if name.endswith((".csv", ".html"))
    }.items() <= second["files"].items()
    assert pl.read_csv(tmp_path / "b/tables/clusters.csv")["domain"].unique().sort().to_list() == [
        "read",
        "scie",
    ]


def test_the_main_job_on_41_real_countries(run, real, tmp_path):
    variables = "GENDER,MOTHER_EDUC,FATHER_EDUC,COMPUTER,INTERNET,DESK,ROOM,BOOKS"
    assert (
        run(
            "report",
            real / "pisa2003-world",
            "--variables",
            variables,
            "--models",
            "lr",
            "--out",
            tmp_path,
        )[0]
        == 0
    )
    assert pl.read_csv(tmp_path / "tables/groups.csv").height == 41
    clusters = partition(
        pl.read_csv(tmp_path / "tables/clusters.csv").filter(schools="all"), "cluster"
    )
    assert sets("ESP HKG MAC", "HUN POL RUS SVK YUG") < clusters


def test_one_country_gets_a_report_that_says_what_it_lacks(run, folder, tmp_path):
    code, out, _ = run("report", folder, "--countries", "XAA", "--models", "lr", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert code == 0
    assert "Students in Alandria score" in out
    assert "There is no network of similar countries, because" in page
    assert "There are no trees of similar countries, because" in page


def test_the_plain_table_has_its_flags_as_footnotes(run, folder):
    lines = run("mean", folder, "PV1MATH", "--countries", "XAA")[1].splitlines()
    assert lines[0].split()[-1] == "flag"
    assert lines[1].endswith("[1]")
    assert lines[2] == "[1] one plausible value, so no imputation variance"
