"""Layers, encoders, losses and the GEEA head."""

from geea_pyg.nn.conv import (
    EntityToRelationAttention,
    FusedGATConv,
    HighwayGCNConv,
    NeighbourAttention,
    RelationToEntityAttention,
)
from geea_pyg.nn.encoders import RAGA
from geea_pyg.nn.head import GEEAHead, HeadOutput
from geea_pyg.nn.losses import NearestNegativeLoss, l1_margin_loss, nearest_negatives
from geea_pyg.nn.vae import MutualVAE

__all__ = [
    "RAGA",
    "EntityToRelationAttention",
    "FusedGATConv",
    "GEEAHead",
    "HeadOutput",
    "HighwayGCNConv",
    "MutualVAE",
    "NearestNegativeLoss",
    "NeighbourAttention",
    "RelationToEntityAttention",
    "l1_margin_loss",
    "nearest_negatives",
]
