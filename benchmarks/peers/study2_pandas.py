"""Study 2's three networks, with 100 resamples each, written plainly with pandas."""

import infomap
import pandas as pd


def modules(students, trials):
    cells = pd.qcut(students["ESCS"], 9, labels=False) * 9 + pd.qcut(
        students["score"], 9, labels=False
    )
    counts = (
        students.groupby(["CNT", cells.rename("cell")], observed=True).size().unstack(fill_value=0)
    )
    excess = counts.div(counts.sum(axis=1), axis=0) - counts.sum() / counts.sum().sum()
    links = excess.reset_index(drop=True).stack()
    network = infomap.Infomap(two_level=True, num_trials=trials)
    network.add_links(
        [(country, 1000 + cell, weight) for (country, cell), weight in links[links > 0].items()]
    )
    return network.run().modules()


def networks(students, resamples=100):
    """`students` has CNT, ESCS, score, sector and W_FSTUWT."""
    for part in (students, students[students["sector"] == 1], students[students["sector"] == 2]):
        modules(part, 100)
        for seed in range(resamples):
            modules(
                part.groupby("CNT", observed=True).sample(
                    frac=1, replace=True, weights="W_FSTUWT", random_state=seed
                ),
                10,
            )
