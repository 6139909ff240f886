"""GraphML, as NetworkX, Gephi, TinkerPop, Neo4j and yEd write it."""

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from geea_pyg.errors import InputError
from geea_pyg.io.columns import TYPE
from geea_pyg.io.facts import Facts
from geea_pyg.io.files import File
from geea_pyg.io.networks import Edge, add_network


def add_graphml(facts: Facts, text: str, path: File) -> None:
    """Add the nodes and edges of every graph in a file, nested ones too.

    Args:
        facts: The graph so far.
        text: The file's checked XML.
        path: The file.
    """
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"not valid GraphML ({error}); export the file again", path) from error
    if root.find(".//{*}graph") is None or root.find(".//{*}hyperedge") is not None:
        raise InputError("not GraphML with plain edges; export it again, without hyperedges", path)
    keys = root.findall("{*}key")
    names = {key.get("id"): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {
        kind: {
            names[key.get("id")]: key.findtext("{*}default")
            for key in keys
            if key.get("for", "all") in (kind, "all") and key.findtext("{*}default", "").strip()
        }
        for kind in ("node", "edge")
    }

    def data(element: Element, kind: str) -> dict[str, Any]:
        found: dict[str, Any] = dict(defaults[kind])
        for item in element.findall("{*}data"):
            if len(item):  # yEd's drawing, of which only the label is data.
                label = item.findtext(f".//{{*}}{kind.title()}Label", "").strip()
                found |= {"label": label} if label else {}
            elif item.text and item.text.strip():
                found[names.get(item.get("key")) or item.get("key", "")] = item.text.strip()
        if "labelV" in found:
            found[TYPE] = found.pop("labelV")
        if found.get("labels", "").startswith(":"):
            found[TYPE] = found.pop("labels").split(":")
        return found

    def required(element: Element, name: str) -> str:
        if not (value := element.get(name)):
            raise InputError(f"a node or edge has no {name}; export the file again", path)
        return value

    nodes, edges = [], []
    for graph in root.iterfind(".//{*}graph"):
        nodes += [(required(node, "id"), data(node, "node")) for node in graph.findall("{*}node")]
        for edge in graph.findall("{*}edge"):
            is_directed = edge.get("directed", str(graph.get("edgedefault") == "directed")).lower() in ("true", "1")
            found = ({"label": edge.get("label")} if edge.get("label") else {}) | data(edge, "edge")
            found = {key: value for key, value in found.items() if key.lower() not in ("id", "edge id")}
            edges.append(Edge(required(edge, "source"), required(edge, "target"), found, is_directed))
    add_network(facts, nodes, edges, f"{path.name}: GraphML", is_map="crs" in names.values())
    if undeclared := {end for edge in edges for end in edge[:2]} - {node for node, _ in nodes}:
        facts.reading.notes.append(f"{path.name}: {len(undeclared)} entities occur only in edges")
