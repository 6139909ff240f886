"""From a pair of graphs to links and a run folder."""

from geea_pyg.pipeline.aligning import align, refine
from geea_pyg.pipeline.entities import Synthesis
from geea_pyg.pipeline.rescoring import Rescoring
from geea_pyg.pipeline.result import Alignment
from geea_pyg.pipeline.synthesizing import hold_out, sample, synthesize, train_embeddings, train_synthesizer

__all__ = [
    "Alignment",
    "Rescoring",
    "Synthesis",
    "align",
    "hold_out",
    "refine",
    "sample",
    "synthesize",
    "train_embeddings",
    "train_synthesizer",
]
