"""Evidence from names and attribute values."""

from geea_pyg.matching.channels.values.channel import ValueChannel

__all__ = ["ValueChannel"]
