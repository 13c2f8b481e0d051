"""The networks as files for other tools."""

import io
import re
from collections.abc import Iterator

from pisalens.studies.network.study import NetworkStudy


def network_files(study: NetworkStudy) -> Iterator[tuple[str, bytes]]:
    """Each network in Pajek's format and as GraphML, with its file name."""
    import networkx

    several = study.networks["cycle"].n_unique() > 1
    for cycle, schools in study.networks.select("cycle", "schools").iter_rows():
        links, countries, cells = (
            f.filter(cycle=cycle, schools=schools)
            for f in (study.links, study.clusters, study.cells)
        )
        graph = networkx.Graph(source=cycle)
        graph.add_nodes_from([*countries["country"], *cells.drop_nulls("cluster")["cell"]])
        graph.add_weighted_edges_from(links.select("country", "cell", "weight").iter_rows())
        stem = "-".join([re.sub(r"\W+", "", cycle)] * several + [study.domain, schools])
        pajek, graphml = io.BytesIO(), io.BytesIO()
        networkx.write_pajek(graph, pajek)
        for kind, nodes in (("country", countries), ("cell", cells)):
            for node, cluster, support in (
                nodes.drop_nulls("cluster").select(kind, "cluster", "support").iter_rows()
            ):
                graph.add_node(
                    node,
                    kind=kind,
                    label=study.run.country_names.get(node, node),
                    cluster=cluster,
                    support=support,
                )
        networkx.write_graphml(graph, graphml)
        yield from ((f"{stem}.net", pajek.getvalue()), (f"{stem}.graphml", graphml.getvalue()))
