"""Alignment models. Each is built for one pair, and ``model()`` returns both sides' embeddings by modality."""

from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.encoders.eva import EVA
from geea_pyg.nn.encoders.gcn_align import GCNAlign
from geea_pyg.nn.encoders.mclea import MCLEA
from geea_pyg.nn.encoders.module import ModuleEncoder
from geea_pyg.nn.encoders.msnea import MSNEA
from geea_pyg.nn.encoders.raga import RAGA
from geea_pyg.nn.encoders.relational import RelationalEncoder
from geea_pyg.nn.encoders.translational import SEA, MTransE

__all__ = [
    "EVA",
    "MCLEA",
    "MSNEA",
    "RAGA",
    "SEA",
    "Batch",
    "Encoder",
    "GCNAlign",
    "MTransE",
    "ModuleEncoder",
    "RelationalEncoder",
]
