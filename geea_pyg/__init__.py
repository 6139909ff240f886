"""Knowledge graph alignment and entity synthesis on PyTorch Geometric."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geea_pyg.bulk import without_collection
from geea_pyg.errors import InputError
from geea_pyg.options import ReadOptions

if TYPE_CHECKING:
    from geea_pyg.data import KGPair, LinkLoader, SentenceEmbedder, Split, Task, demo_pair, from_pyg, load_pair
    from geea_pyg.datasets import load_dataset
    from geea_pyg.matching import Matcher, MatcherConfig
    from geea_pyg.nn import RAGA, GEEAHead, MutualVAE
    from geea_pyg.pipeline import Alignment, Synthesis, align, refine, sample, synthesize
    from geea_pyg.run import Run

__version__ = "0.1.0"
__all__ = [
    "RAGA",
    "Alignment",
    "GEEAHead",
    "InputError",
    "KGPair",
    "LinkLoader",
    "Matcher",
    "MatcherConfig",
    "MutualVAE",
    "ReadOptions",
    "Run",
    "SentenceEmbedder",
    "Split",
    "Synthesis",
    "Task",
    "align",
    "demo_pair",
    "from_pyg",
    "load_dataset",
    "load_pair",
    "refine",
    "sample",
    "synthesize",
]

_PACKAGES = (
    "run",
    "io",
    "data",
    "nn",
    "matching",
    "evaluation",
    "training",
    "pipeline",
    "ops",
    "synthesis",
    "datasets",
    "report",
)


@without_collection()
def __getattr__(name: str) -> Any:
    """Import on first use, so that ``geea --help`` does not wait for torch."""
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        packages = (import_module(f"{__name__}.{package}") for package in _PACKAGES)
        return next(getattr(package, name) for package in packages if name in package.__all__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
