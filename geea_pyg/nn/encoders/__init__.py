"""Alignment models: ``model(pair.left, pair.right)`` returns the embeddings of both sides."""

from geea_pyg.nn.encoders.raga import RAGA

__all__ = ["RAGA"]
