"""RAGA's encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import ModuleList, Parameter, ParameterList

from geea_pyg.data import ENTITY, TRIPLES, KGPair, name_features
from geea_pyg.errors import InputError
from geea_pyg.nn.conv import (
    EntityToRelationAttention,
    HighwayGCNConv,
    NeighbourAttention,
    RelationToEntityAttention,
)
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts
from geea_pyg.nn.losses import l1_margin_loss, nearest_negatives
from geea_pyg.nn.modalities import Modalities


class RAGA(Encoder):
    """Relation-aware graph attention (Zhu et al., 2021), on trainable name features.

    Highway GCN layers feed relation-aware attention, and a last attention layer is appended to the result, which
    is the lone modality ``entity``. Both graphs share all weights. The loss is an L1 margin loss against the
    nearest negatives.

    Args:
        pair: the graphs that it embeds.
        modalities: if given, it must hold ``names``.
        features: initial features ``[entities, d]`` of each side; by default the pair's name vectors, or else
            character n-grams of its labels.
        relation_channels: the width of relation vectors; 0 gives the paper's "without RGAT".
        gcn_layers: 0 gives "without BNA".
        neighbour_attention: false, with the other two at 0, gives "Init-Emb": the features themselves.
        refresh: the epochs between searches for negatives; 10 as in the authors' code, where their paper says 5.
    """

    metric = "l1"
    reads = ("graph", "relations", "names")
    needs_all_rows = True

    def __init__(
        self,
        pair: KGPair,
        modalities: Modalities = None,
        *,
        features: tuple[Tensor, Tensor] | None = None,
        relation_channels: int = 100,
        gcn_layers: int = 2,
        neighbour_attention: bool = True,
        refresh: int = 10,
    ) -> None:
        if modalities is not None and "names" not in modalities:
            raise InputError("RAGA starts from names; allow them, or choose another model")
        x_left, x_right = features or name_features(pair.left, pair.right)
        width = x_left.size(1)
        if x_right.size(1) != width:
            raise ValueError(f"both sides need features of one width, got {width} and {x_right.size(1)}")
        related = width + 2 * relation_channels
        super().__init__(pair, {ENTITY: 2 * related if neighbour_attention else related})
        self.features = ParameterList(Parameter(F.normalize(x.detach())) for x in (x_left, x_right))
        self.gcns = ModuleList(HighwayGCNConv(width) for _ in range(gcn_layers))
        self.to_relations = self.to_entities = None
        if relation_channels:
            self.to_relations = EntityToRelationAttention(width, relation_channels)
            self.to_entities = RelationToEntityAttention(width, relation_channels)
        self.attention = NeighbourAttention(related) if neighbour_attention else None
        for side, graph in enumerate(pair.graphs):
            triples = torch.cat([graph[TRIPLES].edge_index, graph[TRIPLES].edge_type.unsqueeze(0)])
            self.register_buffer(f"triples_{side}", triples, persistent=False)
        self.refresh = refresh
        self._mined: tuple[Tensor, Tensor] | None = None
        self.to(x_left.device, x_left.dtype)

    def forward(self, n_id: tuple[Tensor, Tensor] | None = None) -> tuple[Parts, Parts]:
        # Side by side, not as one graph: the tensors are half the size, and relations depend on all triples anyway.
        left, right = (self._encode_side(side) for side in (0, 1))
        if n_id is not None:
            left, right = left.index_select(0, n_id[0]), right.index_select(0, n_id[1])
        return {ENTITY: left}, {ENTITY: right}

    def loss(self, batch: Batch) -> Tensor:
        left, right = (side[ENTITY] for side in batch.parts)
        if self._mined is None or batch.epoch % self.refresh == 0 or not self._mined[0].equal(batch.links):
            self._mined = batch.links, nearest_negatives(left, right, batch.links)
        return l1_margin_loss(left, right, *self._mined)

    def _encode_side(self, side: int) -> Tensor:
        x, triples = self.features[side], self.get_buffer(f"triples_{side}")
        edge_index, edge_type = triples[:2], triples[2]
        both_ways = torch.cat([edge_index, edge_index.flip(0)], dim=1)
        for gcn in self.gcns:
            x = gcn(x, both_ways)
        if self.to_relations is not None and self.to_entities is not None:
            relations = self.to_relations(x, edge_index, edge_type)
            x = torch.cat([x, *self.to_entities(x, relations, edge_index, edge_type)], dim=1)
        return x if self.attention is None else torch.cat([x, self.attention(x, both_ways)], dim=1)
