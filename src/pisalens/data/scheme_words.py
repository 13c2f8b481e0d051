"""What a country's replicates are called in a paper, after their number."""

from typing import TYPE_CHECKING

from pisalens.design.facts import Scheme
from pisalens.design.methods import JackknifeZones, Replicated, StatedByCountry

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset

_SCHEMES: dict[Scheme, str] = {
    "JK1": "jackknife replicates (JK1)",
    "JK2": "paired jackknife replicates (JK2)",
    "BRR": "balanced repeated replicates",
    "FAY": "balanced repeated replicates with Fay's coefficient {fay}",
}


def scheme_words(data: "Dataset", replicated: Replicated) -> str:
    method, facts = data.design.method, data.cycle.design.replicates
    if replicated.built_from:
        return f"replicates built from {replicated.built_from}"
    if isinstance(method, JackknifeZones):
        return _SCHEMES["JK2"]
    if isinstance(method, StatedByCountry):
        return "replicates, by each country's own method"
    if data.options.replicates or not facts:
        return f"replicate weights with a variance factor of {replicated.factor:.4g}"
    return _SCHEMES[facts.scheme].format(fay=facts.fay)
