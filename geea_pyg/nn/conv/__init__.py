"""Message passing layers. Each takes an ``edge_index``, an ``EdgeIndex`` or a ``SparseTensor``."""

from geea_pyg.nn.conv.diagonal import DiagonalGATConv
from geea_pyg.nn.conv.gat import FusedGATConv, NeighbourAttention
from geea_pyg.nn.conv.highway import HighwayGCNConv
from geea_pyg.nn.conv.reflection import ReflectionConv
from geea_pyg.nn.conv.relation import EntityToRelationAttention, RelationToEntityAttention

__all__ = [
    "DiagonalGATConv",
    "EntityToRelationAttention",
    "FusedGATConv",
    "HighwayGCNConv",
    "NeighbourAttention",
    "ReflectionConv",
    "RelationToEntityAttention",
]
