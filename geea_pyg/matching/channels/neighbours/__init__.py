"""Evidence from the neighbours of a pair that are themselves believed to be pairs."""

from geea_pyg.matching.channels.neighbours.channel import BoundNeighbours, NeighbourChannel
from geea_pyg.matching.channels.neighbours.messages import PairRefiner

__all__ = ["BoundNeighbours", "NeighbourChannel", "PairRefiner"]
