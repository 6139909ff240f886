"""Layers, encoders, losses and the GEEA head."""

from geea_pyg.nn.conv import (
    DiagonalGATConv,
    EntityToRelationAttention,
    FusedGATConv,
    HighwayGCNConv,
    NeighbourAttention,
    ReflectionConv,
    RelationToEntityAttention,
)
from geea_pyg.nn.dangling import (
    DanglingAware,
    NearestNeighbourClassifier,
    background_ranking_loss,
    marginal_ranking_loss,
    nearest_distance,
)
from geea_pyg.nn.encoders import (
    EVA,
    MCLEA,
    MSNEA,
    RAGA,
    SEA,
    Batch,
    Encoder,
    GCNAlign,
    ModuleEncoder,
    MTransE,
    RelationalEncoder,
)
from geea_pyg.nn.fusion import LinearFusion, WeightedConcatFusion, WeightedMeanFusion
from geea_pyg.nn.head import GEEAHead, HeadOutput
from geea_pyg.nn.losses import (
    contrastive_loss,
    distillation_loss,
    l1_margin_loss,
    nca_loss,
    nearest_negatives,
    random_negatives,
    siamese_loss,
)
from geea_pyg.nn.modalities import shared_modalities
from geea_pyg.nn.neoea import NeoEA
from geea_pyg.nn.posterior import PosteriorConfig, PosteriorMatching
from geea_pyg.nn.vae import MutualVAE

__all__ = [
    "EVA",
    "MCLEA",
    "MSNEA",
    "RAGA",
    "SEA",
    "Batch",
    "DanglingAware",
    "DiagonalGATConv",
    "Encoder",
    "EntityToRelationAttention",
    "FusedGATConv",
    "GCNAlign",
    "GEEAHead",
    "HeadOutput",
    "HighwayGCNConv",
    "LinearFusion",
    "MTransE",
    "ModuleEncoder",
    "MutualVAE",
    "NearestNeighbourClassifier",
    "NeighbourAttention",
    "NeoEA",
    "PosteriorConfig",
    "PosteriorMatching",
    "ReflectionConv",
    "RelationToEntityAttention",
    "RelationalEncoder",
    "WeightedConcatFusion",
    "WeightedMeanFusion",
    "background_ranking_loss",
    "contrastive_loss",
    "distillation_loss",
    "l1_margin_loss",
    "marginal_ranking_loss",
    "nca_loss",
    "nearest_distance",
    "nearest_negatives",
    "random_negatives",
    "shared_modalities",
    "siamese_loss",
]
