"""A value of the wrong type is bad input, and the types that people really pass are not."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pisalens
from pisalens import InputError


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("predictors", {"seed": "x"}, "`seed` is 'x', but must be a whole number"),
        ("predictors", {"themes": ["a"]}, "must be a mapping"),
        ("predictors", {"grid": {"lr": {"C": 3}}}, "`grid` is"),
        ("predictors", {"models": 3}, "`models` holds"),
        ("network", {"resamples": float("nan")}, "`resamples` is nan"),
        ("network", {"scheduler": 8786}, "`scheduler` is 8786, but must be text"),
        ("sectors", {"where": True}, "`where` is True"),
        ("report", {"tau": "high"}, "`tau` is 'high', but must be a number"),
        ("report", {"focus": ","}, "holds no name"),
        ("report", {"out": "a\0b"}, "is not a path"),
        ("regress", {"formula": "math ~ ESCS", "by": 3}, "`by` is 3"),
        ("regress", {"formula": "math ~ ESCS % AGE"}, "is no sum of terms"),
        ("regress", {}, "missing a required argument: 'formula'"),
        ("save", {}, "`result` is"),
    ],
)
def test_a_wrong_argument_says_why(data, function, options, message):
    with pytest.raises(InputError, match=message):
        getattr(pisalens, function)(data, **options)


@pytest.mark.parametrize("collect", [tuple, set, iter, np.array, pd.Index, pl.Series])
def test_names_come_in_any_collection(data, collect):
    study = pisalens.predictors(
        data, countries="XAA", variables=collect(["ESCS", "AGE"]), models="lr", jobs=np.int64(1)
    )
    assert set(study.importance["variable"]) == {"ESCS", "AGE", "no_answer"}
