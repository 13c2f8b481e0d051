"""`predictors --outcome score` on Türkiye 2018 beside LightGBM, and its peak memory.

    PISALENS_TEST_DATA=FOLDER python benchmarks/score_speed.py [command solver memory]

LightGBM does the same work for each plausible value, so it runs PISALENS_BASELINE_PVS of the ten,
by default 2, and its time is scaled. Its start-up and the reading of the file are not counted.
"""

import json
import os
import resource
import sys
import tempfile
import time

import lightgbm
import numpy as np
import polars as pl
from many_predictors import most_varied
from measure import PEERS, PISALENS, header, process, ratio, real, row
from threadpoolctl import threadpool_limits

import pisalens
from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.features import encode, encoding_of
from pisalens.analyses.predictors.models import boosting
from pisalens.analyses.predictors.selection import choose_variables
from pisalens.data.scope import DataScope

BASELINE_PVS = int(os.environ.get("PISALENS_BASELINE_PVS", 2))
TURKEY = real("pisa2018-tur")
SCORE = (*PISALENS, "predictors", TURKEY, "--outcome", "score", "--format", "csv")


def students():
    data = pisalens.load(TURKEY)
    variables, _ = choose_variables(DataScope(data), data, None, None, False)
    names = [*(variable.name for variable in variables), "CNTSCHID", "W_FSTUWT"]
    return variables, data.read([*names, "math"]).select(*names, r"^PV\d+MATH$")


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def command():
    process(*SCORE)  # The first run compiles.
    header("Whole command", "Cores", "Seconds", "CPU seconds", "Ratio", "By CPU", "R²")
    with tempfile.NamedTemporaryFile(suffix=".parquet") as extract:
        students()[1].write_parquet(extract.name)
        for cores in (1, 2):
            before = cpu_of_children()
            ours = process(*SCORE, "--jobs", cores)
            cpu = cpu_of_children() - before
            lines = [line.split(",") for line in ours.output.splitlines() if ",all,r2," in line]
            r2 = ", ".join(f"{cells[2]} {float(cells[5]):.3f}" for cells in lines)
            row("pisalens", cores, ours.seconds, cpu, "", "", r2)
            peer = (sys.executable, PEERS / "score_lightgbm.py", extract.name, BASELINE_PVS, cores)
            found = json.loads(process(*peer).output.splitlines()[-1])
            seconds, their_cpu = (found[name] * 10 / BASELINE_PVS for name in ("seconds", "cpu"))
            row(
                f"LightGBM and SHAP, scaled from {BASELINE_PVS} of 10 PVs",
                cores,
                seconds,
                their_cpu,
                ratio(seconds, ours.seconds),
                ratio(their_cpu, cpu),
                f"{found['r2']:.3f}",
            )


def least_cpu(function):
    times = []
    for _ in range(5):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def solver():
    """LightGBM gets one column for each variable, which is the input that it is quickest on."""
    variables, frame = students()
    features = [encode(variable, frame[variable.name], True) for variable in variables]
    coded = CodedStudents(np.column_stack([f.codes for f in features]), encoding_of(features))
    scores = frame.select(pl.col("PV1MATH")).to_numpy().T
    weights = frame["W_FSTUWT"].to_numpy()[None] / frame["W_FSTUWT"].mean()
    x, shape = coded.codes.astype(np.float32), {"max_depth": 3, "learning_rate": 0.15}
    header("200 trees of depth 3, one core", "CPU seconds", "LightGBM", "Ratio")
    for objective, labels, curvature in (("l2", scores, 1), ("binary", scores >= 489, 0.25)):
        parameters = shape | {
            "objective": objective,
            "num_leaves": 8,
            "min_sum_hessian_in_leaf": curvature * boosting.LEAF_STUDENTS,
            "lambda_l2": curvature * boosting.PENALTY_STUDENTS,
            "num_threads": 1,
            "verbose": -1,
        }

        def ours():
            settings = [shape | {"n_estimators": 200}]
            return boosting.GradientBoosting().fit(settings, coded, labels, weights, None)[0]

        def theirs():
            training = lightgbm.Dataset(x, labels[0], weight=weights[0])
            return lightgbm.train(parameters, training, 200)

        our_model, their_model = ours(), theirs()
        pairs = {
            "Fit": (ours, theirs),
            "SHAP values": (
                lambda: our_model.shap(coded),
                lambda: their_model.predict(x, pred_contrib=True, num_threads=1),
            ),
        }
        for name, pair in pairs.items():
            with threadpool_limits(1):
                own, peer = map(least_cpu, pair)
            row(f"{name}, {objective} loss", own, peer, ratio(peer, own))


def memory():
    """Everything runs in one process, so its peak is above any worker's."""
    run = process(*SCORE, "--jobs", 1, "--variables", ",".join(most_varied(TURKEY)))
    header("The 250 predictors with the most values", "Seconds", "GB")
    row("pisalens, one core", run.seconds, run.gigabytes)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["command", "solver", "memory"]:
        {"command": command, "solver": solver, "memory": memory}[name]()
