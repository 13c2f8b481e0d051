"""Study 1's `paper` protocol written plainly with scikit-learn: the baseline for its speed.

    python study1_sklearn.py STUDENTS.sav VARIABLES RUNS [--intelex]

Prints JSON: seconds to read, seconds per run, and each model's mean accuracy.
"""

import json
import sys
import time
import warnings

if "--intelex" in sys.argv:
    from sklearnex import patch_sklearn

    patch_sklearn(verbose=False)

import numpy as np
import pandas as pd
import pyreadstat
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

MODELS = {
    "lr": (LogisticRegression(max_iter=1000), {"C": np.logspace(-3, 3, 7)}),
    "rf": (RandomForestClassifier(100), {"max_depth": [6, 12, None]}),
    "svm": (SVC(), {"kernel": ["rbf", "linear", "poly"], "C": [0.1, 1]}),
}


def read(path, variables):
    pvs = [f"PV{number}MATH" for number in range(1, 11)]
    frame, meta = pyreadstat.read_sav(path, usecols=variables + pvs, user_missing=True)
    frame = frame.dropna()
    for name in variables:
        for codes in meta.missing_ranges.get(name, []):
            coded = frame[name].between(codes["lo"], codes["hi"])
            frame.loc[coded, name] = frame.loc[~coded, name].mode()[0]
    numeric = [name for name in variables if name == "AGE" or name.startswith("ST059")]
    scaled = (frame[numeric] - frame[numeric].min()) / (frame[numeric].max() - frame[numeric].min())
    others = frame[[name for name in variables if name not in numeric]].astype("category")
    return pd.concat([scaled, pd.get_dummies(others)], axis=1).to_numpy(float), frame[
        pvs
    ].to_numpy()


def run(x, y, rng):
    smaller = min(y.sum(), (~y).sum())
    rows = np.concatenate([rng.choice(np.flatnonzero(y == c), smaller, False) for c in (0, 1)])
    x_train, x_test, y_train, y_test = train_test_split(
        x[rows], y[rows], test_size=0.1, random_state=int(rng.integers(2**31))
    )
    accuracy = {}
    for name, (model, grid) in MODELS.items():
        best = GridSearchCV(model, grid, cv=5, n_jobs=-1).fit(x_train, y_train).best_estimator_
        accuracy[name] = best.score(x_test, y_test)
        permutation_importance(best, x_test, y_test, n_repeats=5, n_jobs=-1)
    return accuracy


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    x, scores = read(sys.argv[1], sys.argv[2].split(","))
    ready, rng, count = time.perf_counter(), np.random.default_rng(1), int(sys.argv[3])
    pvs = np.repeat(rng.integers(10, size=5), 5)[:count]
    runs = pd.DataFrame([run(x, scores[:, pv] >= 489, rng) for pv in pvs])
    per_run = (time.perf_counter() - ready) / count
    print(json.dumps({"read": ready - start, "run": per_run, "accuracy": runs.mean().to_dict()}))
