"""How much memory a run will need, known before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from geea_pyg.data import ATTRIBUTES, TRIPLES, KGPair, dense_features
from geea_pyg.errors import InputError

# Bytes, fitted to the peaks in docs/scaling.md.
_BASE = 0.8e9
_PER_ENTITY, _PER_TRIPLE, _PER_CHARACTER = 3700, 600, 60
# Work is done in chunks, which are full from about this many entities.
_CHUNKED, _PER_ENTITY_IN_CHUNKS = 200_000, 2000
_PER_ENTITY_AND_MODALITY = 5000


def estimate_memory(pair: KGPair, encoded: int = 0, values: bool = True) -> float:
    """The peak of a process in GB, with an encoder over ``encoded`` modalities, and with or without the values."""
    total = _BASE + sum(pair.sizes) * (_PER_ENTITY + encoded * _PER_ENTITY_AND_MODALITY)
    total += _PER_ENTITY_IN_CHUNKS * min(sum(pair.sizes), _CHUNKED)
    for graph in pair.graphs:
        total += _PER_TRIPLE * graph[TRIPLES].edge_index.size(1)
        total += sum(4 * x.nbytes for x, _ in dense_features(graph).values())
        total += _PER_CHARACTER * sum(len(str(text)) for text in graph[ATTRIBUTES].literal) if values else 0
    return total / 1e9


def check_memory(needed: float, limit: float | None, device: torch.device) -> None:
    if limit is not None and not limit > 0:
        raise InputError(f"the memory limit is a number of GB above 0, got {limit}")
    if needed > (allowed := limit or _installed(device) / 1e9):
        raise InputError(
            f"this run needs about {needed:.1f} GB of memory, and {'the limit is' if limit else 'there are'} "
            f"{allowed:.1f} GB. Use --model none or --no-attributes, align one kind of entity at a time, or raise "
            "--max-memory to try anyway"
        )


def _installed(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # A container's own limit, which psutil does not see.
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)
