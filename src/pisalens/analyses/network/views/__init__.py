"""How the network is shown."""

from pisalens.analyses.network.views import (
    alluvial,
    cluster_map,
    clusters,
    graphs,
    grid_size,
    methods,
    tables,
)
from pisalens.analyses.papers import NEUMAN
from pisalens.present.views import Views

VIEWS = Views(
    section="Patterns of background and scores",
    figures={
        "clusters": clusters.FIGURE,
        "cluster_map": cluster_map.FIGURE,
        "cycles": alluvial.CYCLES,
        "alluvial": alluvial.SECTORS,
        "grid_jsd": grid_size.FIGURE,
    },
    tables=tables.tables,
    methods=methods.methods,
    references=(NEUMAN, "Edler, Holmgren and Rosvall. Infomap. mapequation.org"),
    files=graphs.network_files,
)
