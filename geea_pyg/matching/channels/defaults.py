"""The channels that a task gets unless others are named."""

from geea_pyg.data import ATTRIBUTES, Task, dense_features
from geea_pyg.matching.channels.base import Channel
from geea_pyg.matching.channels.diffusion import DiffusionChannel
from geea_pyg.matching.channels.embedding import EmbeddingChannel
from geea_pyg.matching.channels.neighbours import NeighbourChannel
from geea_pyg.matching.channels.profile import ProfileChannel
from geea_pyg.matching.channels.values import ValueChannel


def structure_channels(attribute_keys: bool = False, relation_iris: bool = False) -> list[Channel]:
    """The channels that read the triples.

    Args:
        attribute_keys: also compare which attributes two entities have.
        relation_iris: guess that two relations with the same IRI correspond.
    """
    return [NeighbourChannel(relation_iris), DiffusionChannel(), ProfileChannel(attribute_keys)]


def default_channels(task: Task, names: bool = True, attributes: bool = True) -> list[Channel]:
    """The structure, every dense feature that both graphs have, and their names and values.

    Args:
        task: the graphs.
        names: use the entities' names, as text and as vectors.
        attributes: use the other attributes.
    """
    left, right = (dense_features(graph) for graph in task.graphs)
    shared = [name for name, (x, _) in left.items() if name in right and x.size(1) == right[name][0].size(1)]
    shared = [name for name in shared if names or name != "names"]
    channels = [*structure_channels(attributes, names), *map(EmbeddingChannel, shared)]
    has_values = attributes and any(graph[ATTRIBUTES].literal.any() for graph in task.graphs)
    if names or has_values:
        name = "values" if has_values else "spelling" if "names" in shared else "names"
        channels.append(ValueChannel(name, names, attributes))
    return channels
