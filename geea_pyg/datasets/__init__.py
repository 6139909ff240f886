"""Named benchmarks, from a local folder or by download."""

from geea_pyg.datasets.catalogue import DATASETS, Archive, Counts, Dataset
from geea_pyg.datasets.fetch import find_dataset, load_dataset

__all__ = [
    "DATASETS",
    "Archive",
    "Counts",
    "Dataset",
    "find_dataset",
    "load_dataset",
]
