"""The statistics that svy has, by country, for ten plausible values and 80 replicates.

As a script, it is the whole-process baseline for `mean`: python statistics_svy.py STUDENTS.sav
"""

import sys

import polars as pl
import svy

MATH = [f"PV{number}MATH" for number in range(1, 11)]
WEIGHTS = ["W_FSTUWT", *(f"W_FSTURWT{number}" for number in range(1, 81))]
REPLICATED = {
    "method": "replication",
    "fay_coef": 0.5,
    "variance_center": "estimate",
    "drop_nulls": True,
}


def sample(frame):
    replicates = svy.BrrWgts(prefix="W_FSTURWT", n_reps=80, fay_coef=0.5)
    return svy.Sample(frame, svy.Design(wgt="W_FSTUWT", rep_wgts=replicates))


def with_derived(frame):
    bounds = [357.77, 420.07, 482.38, 544.68, 606.99, 669.30]
    return frame.with_columns(
        *(sum(pl.col(pv) >= bound for bound in bounds).alias(f"level{pv}") for pv in MATH),
        *((pl.col(pv) >= 420.07).cast(pl.Float64).alias(f"above{pv}") for pv in MATH),
    )


def regress(frame, prefix, family):
    for part in frame.partition_by("CNT"):
        own = sample(part)
        for pv in MATH:
            own.glm.fit(
                prefix + pv, x=["ESCS", "AGE"], family=family, method="replication", drop_nulls=True
            )


STATISTICS = {
    "mean": lambda s, _: s.estimation.mean(MATH, by="CNT", **REPLICATED),
    "percentiles": lambda s, _: [
        s.estimation.quantile(pv, p=[0.1, 0.25, 0.5, 0.75, 0.9], by="CNT", **REPLICATED)
        for pv in MATH
    ],
    "shares": lambda s, _: s.estimation.prop("ST013Q01TA", by="CNT", **REPLICATED),
    "levels": lambda s, _: s.estimation.prop([f"level{pv}" for pv in MATH], by="CNT", **REPLICATED),
    "pearson": lambda s, _: [
        s.estimation.corr([pv, "ESCS"], by="CNT", **REPLICATED) for pv in MATH
    ],
    "gap": lambda s, _: s.estimation.mean(MATH, by=["CNT", "ST004D01T"], **REPLICATED),
    "linear": lambda _, frame: regress(frame, "", "gaussian"),
    "logistic": lambda _, frame: regress(frame, "above", "binomial"),
}

if __name__ == "__main__":
    import pyreadstat

    students, _ = pyreadstat.read_sav(
        sys.argv[1], usecols=["CNT", *WEIGHTS, *MATH], output_format="polars"
    )
    STATISTICS["mean"](sample(students), students)
