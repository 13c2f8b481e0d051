"""Both studies and the whole report, beside plain scikit-learn and pandas."""

import csv
import io
import json
import os
import sys
import tempfile
import warnings

import numpy as np
from measure import (
    PEERS,
    PISALENS,
    RELEASED,
    call,
    header,
    process,
    ratio,
    real,
    row,
    simulated,
    turkey,
    whole_cycle,
)
from peers import study1_sklearn, study2_pandas
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import pisalens
from pisalens.analyses.predictors.encoding import CodedStudents, Encoding, fill_gaps
from pisalens.analyses.predictors.features import encode
from pisalens.analyses.predictors.models import make_model
from pisalens.analyses.predictors.selection import choose_variables
from pisalens.data.scope import DataScope

BASELINE_RUNS = int(os.environ.get("PISALENS_BASELINE_RUNS", 3))
"""Of the paper's 25; the time is scaled."""


def default_variables(data):
    return choose_variables(DataScope(data), data, None, None, True)[0]


def study1():
    command = (*PISALENS, "predictors", real("pisa2018-tur"), "--format", "csv")
    paper, survey = (
        process(*command, "--protocol", name, repeats=2) for name in ("paper", "survey")
    )
    with tempfile.TemporaryDirectory() as empty:
        cold = process(*command, "--protocol", "paper", NUMBA_CACHE_DIR=empty)
    rows = csv.DictReader(io.StringIO(paper.output))
    accuracy = {
        r["model"]: float(r["estimate"])
        for r in rows
        if (r["variables"], r["metric"]) == ("all", "accuracy")
    }
    header(
        "`predictors` on Türkiye 2018, whole process", "Seconds", "Ratio", "Accuracy: lr, rf, svm"
    )
    row("pisalens, `paper`", paper.seconds, "", ", ".join(f"{a:.3f}" for a in accuracy.values()))
    row("pisalens, `paper`, first run with compiling", cold.seconds, "", "")
    row("pisalens, `survey`", survey.seconds, "", "")
    names = ",".join(variable.name for variable in default_variables(pisalens.load(turkey())))
    peers = {
        "scikit-learn": (sys.executable,),
        "scikit-learn-intelex": (os.environ.get("PISALENS_INTELEX_PYTHON"), "--intelex"),
    }
    for label, (python, *flags) in peers.items():
        if python:
            run = process(
                python, PEERS / "study1_sklearn.py", turkey(), names, BASELINE_RUNS, *flags
            )
            found = json.loads(
                next(line for line in run.output.splitlines() if line.startswith("{"))
            )
            seconds = run.seconds + (25 - BASELINE_RUNS) * found["run"]
            row(
                f"{label}, scaled from {BASELINE_RUNS} runs",
                seconds,
                ratio(seconds, paper.seconds),
                ", ".join(f"{a:.3f}" for a in found["accuracy"].values()),
            )
    big = process(*PISALENS, "predictors", simulated(1, 36_000), "--jobs", 1)
    row(
        f"pisalens, 36,000 simulated students, one core, {big.gigabytes:.1f} GB",
        big.seconds,
        "",
        "",
    )


def solvers():
    data = pisalens.load(turkey())
    variables = default_variables(data)
    frame = data.read([*(v.name for v in variables), "math"]).sample(4100, seed=1)
    features = [encode(variable, frame[variable.name]) for variable in variables]
    encoding = Encoding(tuple(feature.block for feature in features))
    students = CodedStudents(
        fill_gaps(np.column_stack([f.codes for f in features]), encoding, slice(None), True),
        encoding,
    )
    labels, included = (
        np.tile(frame["PV1MATH"].to_numpy() >= 450, (5, 1)),
        np.arange(4100) % 5 != np.arange(5)[:, None],
    )
    models = study1_sklearn.MODELS
    cases = {
        "Logistic regression": ("lr", *models["lr"]),
        "Forest": ("rf", *models["rf"]),
        "RBF and cubic SVM": ("svm", models["svm"][0], {"kernel": ["rbf", "poly"], "C": [0.1, 1]}),
        "Linear SVM, against liblinear": (
            "svm",
            LinearSVC(loss="hinge", tol=0.02, max_iter=3000),
            {"C": [0.1, 1]},
        ),
    }
    header("One grid search, one core", "Seconds", "scikit-learn, seconds", "Ratio")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for label, (name, estimator, grid) in cases.items():
            settings = [{"kernel": "linear", **setting} for setting in ParameterGrid(grid)]
            ours = call(
                lambda: make_model(name, 6000).fit(
                    settings, students, labels, included, np.random.default_rng(1)
                )
            )
            fits = [
                (clone(estimator).set_params(**s), rows)
                for s in ParameterGrid(grid)
                for rows in included
            ]
            theirs = call(
                lambda: [model.fit(students.x[rows], labels[0, rows]) for model, rows in fits], 1
            )
            row(label, ours, theirs, ratio(theirs, ours))


def study2():
    folder = simulated(73, 7124, cognitive=True)
    data = pisalens.load(folder)
    frame = (
        data.to_polars("CNT,ESCS,PV1MATH,sector,W_FSTUWT")
        .drop_nulls("ESCS")
        .rename({"PV1MATH": "score"})
    )
    peer = call(lambda: study2_pandas.networks(frame.to_pandas().astype({"CNT": "category"})), 1)
    header("Three networks, 520,000 simulated students", "Seconds", "GB", "Ratio")
    row("pandas, in memory, one core", peer, "", "")
    ours = call(lambda: pisalens.network(data, jobs=1), 2)
    row("pisalens, in memory, one core", ours, "", ratio(peer, ours))
    row("pisalens, in memory, two cores", call(lambda: pisalens.network(data), 2), "", "")
    for command in (("network",), ("network", "--protocol", "paper"), ("sectors",)):
        run = process(*PISALENS, *command, folder)
        row(f"`{' '.join(command)}`, whole process", run.seconds, run.gigabytes, "")


def reports():
    header("Whole process", "Seconds", "GB", "0.1.0, seconds", "Ratio")
    commands = {
        "`demo`": ("demo",),
        "`report`, 16 countries": ("report", whole_cycle(16)),
        "`report`, 80 countries": ("report", whole_cycle()),
    }
    for label, command in commands.items():
        run = process(*PISALENS, *command)
        before = RELEASED and process(RELEASED, *command).seconds
        row(
            label,
            run.seconds,
            run.gigabytes,
            before or "",
            ratio(before, run.seconds) if before else "",
        )
