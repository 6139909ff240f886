"""From a trained head and an alignment to concrete entities."""

from geea_pyg.synthesis.generator import FixedEmbeddings, Generator
from geea_pyg.synthesis.synthesizer import MODES, Draft, Mode, Synthesizer

__all__ = ["MODES", "Draft", "FixedEmbeddings", "Generator", "Mode", "Synthesizer"]
