"""RAGA's encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Module, ModuleList, Parameter, ParameterList
from torch_geometric.data import HeteroData

from geea_pyg.data import TRIPLES
from geea_pyg.nn.conv import (
    EntityToRelationAttention,
    HighwayGCNConv,
    NeighbourAttention,
    RelationToEntityAttention,
)


class RAGA(Module):
    """Relation-aware graph attention (Zhu et al., 2021), on trainable input features.

    Highway GCN layers feed relation-aware attention, and a last attention layer is appended to the result.
    Both graphs share all weights. Compare the embeddings by L1 distance.

    Args:
        x_left, x_right: initial features ``[entities, d]``, such as ``name_features(*pair.graphs)``.
        relation_channels: the width of relation vectors; 0 gives the paper's "without RGAT".
        gcn_layers: 0 gives "without BNA".
        neighbour_attention: false, with the other two at 0, gives "Init-Emb": the features themselves.

    Example::

        model = RAGA(*name_features(pair.left, pair.right))
        z_left, z_right = model(pair.left, pair.right)  # [entities, model.out_channels]
    """

    def __init__(
        self,
        x_left: Tensor,
        x_right: Tensor,
        relation_channels: int = 100,
        gcn_layers: int = 2,
        neighbour_attention: bool = True,
    ) -> None:
        super().__init__()
        channels = x_left.size(1)
        if x_right.size(1) != channels:
            raise ValueError(f"both sides need features of one width, got {channels} and {x_right.size(1)}")
        self.features = ParameterList(Parameter(F.normalize(x.detach())) for x in (x_left, x_right))
        self.gcns = ModuleList(HighwayGCNConv(channels) for _ in range(gcn_layers))
        self.to_relations = self.to_entities = None
        if relation_channels:
            self.to_relations = EntityToRelationAttention(channels, relation_channels)
            self.to_entities = RelationToEntityAttention(channels, relation_channels)
        channels += 2 * relation_channels
        self.attention = NeighbourAttention(channels) if neighbour_attention else None
        self.out_channels = 2 * channels if neighbour_attention else channels
        self.to(x_left.device, x_left.dtype)

    def forward(self, left: HeteroData, right: HeteroData) -> tuple[Tensor, Tensor]:
        return self._encode(self.features[0], left), self._encode(self.features[1], right)

    def _encode(self, x: Tensor, graph: HeteroData) -> Tensor:
        edge_index, edge_type = graph[TRIPLES].edge_index, graph[TRIPLES].edge_type
        both_ways = torch.cat([edge_index, edge_index.flip(0)], dim=1)
        for gcn in self.gcns:
            x = gcn(x, both_ways)
        if self.to_relations is not None and self.to_entities is not None:
            relations = self.to_relations(x, edge_index, edge_type, len(graph.relation_ids))
            x = torch.cat([x, *self.to_entities(x, relations, edge_index, edge_type)], dim=1)
        return x if self.attention is None else torch.cat([x, self.attention(x, both_ways)], dim=1)
