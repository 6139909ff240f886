"""Sharing work among the processes of ``torch.distributed``. Outside :func:`together`, each call is the identity."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
import torch.distributed as dist
from torch import Tensor

from geea_pyg.errors import InputError

# A process group may exist for the caller's own ends, with only one rank calling us.
_sharing = ContextVar("sharing", default=False)


@contextmanager
def together(device: torch.device | str = "cpu") -> Iterator[None]:
    """Every rank must make the same calls inside this block. Joins torchrun's process group, unless there is one.

    Args:
        device: with ``cuda``, each rank takes the card of its local rank.
    """
    ours = not dist.is_initialized()
    if ours:
        if "RANK" not in os.environ:
            raise InputError("a distributed run needs a process group; start the program with torchrun")
        if is_cuda := torch.device(device).type == "cuda":
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        dist.init_process_group("cpu:gloo,cuda:nccl" if is_cuda else "gloo")
    token = _sharing.set(True)
    try:
        yield
    finally:
        _sharing.reset(token)
        if ours:
            dist.destroy_process_group()


def rank() -> int:
    """This process's number, from 0."""
    return dist.get_rank() if _sharing.get() else 0


def ranks() -> int:
    """How many processes share the work."""
    return dist.get_world_size() if _sharing.get() else 1


def own_share(count: int) -> slice:
    """This rank's part of ``count`` rows.

    Args:
        count: the rows to share out.
    """
    return slice(count * rank() // ranks(), count * (rank() + 1) // ranks())


def gathered(x: Tensor) -> Tensor:
    """All ranks' rows, in order of rank.

    Args:
        x: this rank's rows, of any number.
    """
    if ranks() == 1:
        return x
    counts = torch.zeros(ranks(), dtype=torch.long, device=x.device)
    counts[rank()] = len(x)
    dist.all_reduce(counts)
    whole = x.new_empty((int(counts.sum()), *x.shape[1:]))
    for source, part in enumerate(whole.split(counts.tolist())):
        if len(part):
            dist.broadcast(part.copy_(x) if source == rank() else part, source)
    return whole


def agreed(x: Tensor) -> Tensor:
    """The first rank's rows, so that rounding cannot send the ranks different ways.

    Args:
        x: this rank's version.
    """
    return gathered(x[:0] if rank() else x)


def average_(tensors: Iterable[Tensor]) -> None:
    """Replace each tensor by its mean over the ranks.

    Args:
        tensors: of the same shapes on every rank.
    """
    for tensor in tensors if ranks() > 1 else ():
        dist.all_reduce(tensor)
        tensor /= ranks()
