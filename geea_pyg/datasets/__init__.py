"""Named benchmarks, from a local folder or by download."""

from geea_pyg.datasets.catalogue import DATASETS, Archive, Dataset
from geea_pyg.datasets.fetch import find_dataset, load_dataset

__all__ = ["DATASETS", "Archive", "Dataset", "find_dataset", "load_dataset"]
