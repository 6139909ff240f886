"""The sources of evidence."""

from geea_pyg.matching.channels.base import BoundChannel, Channel, Difference, Features, KnownLinks
from geea_pyg.matching.channels.defaults import default_channels
from geea_pyg.matching.channels.diffusion import DiffusionChannel
from geea_pyg.matching.channels.embedding import EmbeddingChannel
from geea_pyg.matching.channels.neighbours import NeighbourChannel
from geea_pyg.matching.channels.profile import ProfileChannel
from geea_pyg.matching.channels.values import ValueChannel

STRUCTURE = NeighbourChannel, DiffusionChannel, ProfileChannel
BUILT_IN: tuple[type[Channel], ...] = (*STRUCTURE, EmbeddingChannel, ValueChannel)

__all__ = [
    "BUILT_IN",
    "STRUCTURE",
    "BoundChannel",
    "Channel",
    "Difference",
    "DiffusionChannel",
    "EmbeddingChannel",
    "Features",
    "KnownLinks",
    "NeighbourChannel",
    "ProfileChannel",
    "ValueChannel",
    "default_channels",
]
