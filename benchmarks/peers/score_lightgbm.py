"""The score as the outcome, as papers usually run it: LightGBM and its SHAP values.

    python score_lightgbm.py STUDENTS.parquet PLAUSIBLE_VALUES THREADS

It fits 300 trees of 31 leaves on five folds of schools, and explains the held-out students. It
tunes nothing, and gives no importance, interactions, intervals or report.
"""

import json
import sys
import time

import lightgbm
import numpy as np
import polars as pl

path, pvs, threads = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
frame = pl.read_parquet(path)
x = frame.drop("CNTSCHID", "W_FSTUWT", r"^PV\d+MATH$").cast(pl.Float64).to_numpy()
weights = frame["W_FSTUWT"].to_numpy() / frame["W_FSTUWT"].mean()
fold = np.unique(frame["CNTSCHID"], return_inverse=True)[1] % 5
parameters = {"num_leaves": 31, "learning_rate": 0.03, "num_threads": threads, "verbose": -1}

r2, start, cpu_start = [], time.perf_counter(), time.process_time()
for pv in range(1, pvs + 1):
    y = frame[f"PV{pv}MATH"].to_numpy()
    predicted = np.empty(len(y))
    for test in fold == np.arange(5)[:, None]:
        training = lightgbm.Dataset(x[~test], y[~test], weight=weights[~test])
        model = lightgbm.train(parameters, training, 300)
        predicted[test] = model.predict(x[test], pred_contrib=True, num_threads=threads).sum(axis=1)
    error = np.average((y - predicted) ** 2, weights=weights)
    r2.append(1 - error / np.cov(y, aweights=weights, ddof=0))
seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
print(json.dumps({"seconds": seconds, "cpu": cpu, "r2": np.mean(r2)}))
