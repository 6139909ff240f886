"""Where the matcher's work runs: the one place that talks to other processes, and that fixes random choices."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from geea_pyg import ops


def share(work: Callable[[slice], Sequence[Tensor]], count: int) -> list[Tensor]:
    """What ``work`` gives for the rows below ``count``. Each process does its part, and all get the whole."""
    return [ops.gathered(column) for column in work(ops.own_share(count))]


def agreed(x: Tensor) -> Tensor:
    """The first process's value, so that rounding cannot send the processes different ways."""
    return ops.agreed(x)


def processes() -> int:
    """How many share the work."""
    return ops.ranks()


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Random choices inside follow from ``seed``, and leave those outside as they were."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.inference_mode(False):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield
