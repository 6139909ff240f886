"""``align`` and ``refine``: from a pair of graphs to links."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.data import Candidates, Cardinality, KGPair, Protocol, Split, check_links
from geea_pyg.errors import InputError
from geea_pyg.matching import Channel, EmbeddingChannel, assign_roles, default_channels, structure_channels
from geea_pyg.matching.config import LARGE
from geea_pyg.nn import shared_modalities
from geea_pyg.ops import rank, together
from geea_pyg.pipeline.job import Job
from geea_pyg.pipeline.result import Alignment
from geea_pyg.run import Settings

_DEFAULT_MODEL, _MIN_SEEDS_TO_TRAIN = "relational", 100


def align(
    pair: KGPair,
    *,
    model: str | Module = "auto",
    channels: Sequence[Channel] = (),
    self_training: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    names: bool = True,
    attributes: bool = True,
    min_precision: float = 0.95,
    cardinality: Cardinality = "auto",
    split: Split | None = None,
    protocol: Protocol = "all",
    seed: int = 0,
    device: torch.device | str | None = None,
    max_memory: float | None = None,
    distributed: bool = False,
    progress: bool = True,
) -> Alignment:
    """Find which entities of the two graphs are the same.

    A :class:`Matcher` weighs structure, names, attributes and every dense feature that both graphs have.

    Args:
        pair: its links are the seeds. A benchmark's are split first, 30% as seeds and the rest as test links.
        model: an encoder to train and add as a channel: a preset's name, a module of your own, or ``none``. ``auto``
            trains ``relational`` on structure and attribute keys, unless there are no triples, fewer than 100 seeds,
            or more than 100,000 entities in all.
        channels: sources of evidence of your own, beside the built-in ones. One with a built-in name replaces that.
        self_training: the encoder also learns from the links that the matcher is sure of without it.
        checkpoint: a file in which training is saved as it goes, and from which it resumes.
        names, attributes: whether to use entity names, and the other attributes with their values.
        min_precision: accept as many links as keep their expected precision at this.
        cardinality: ``one-to-one``, ``many-to-one`` (left entities may share a partner), ``one-to-many`` or
            ``many-to-many``. ``auto`` is one-to-one, unless it finds that a source holds duplicates.
        split: seeds and test links to use instead of the pair's links.
        protocol: ``all`` links every entity that is no seed; ``test`` only those of test links.
        seed: fixes every random choice. The caller's random state is left as it was.
        device: by default, where the pair is. The result is always on the CPU.
        max_memory: refuse a run that is estimated to need more GB than this; by default, than the machine has.
        distributed: share the work among the ranks of ``torchrun``. Each must make this call, and gets the result.
        progress: show progress bars.
    """
    settings = Settings(
        model=model if isinstance(model, str) else type(model).__name__,
        self_training=self_training,
        names=names,
        attributes=attributes,
        min_precision=min_precision,
        cardinality=cardinality,
        protocol=protocol,
        seed=seed,
        device=str(device or pair.links.device),
    )
    with together(settings["device"]) if distributed else nullcontext():
        job = Job(pair, split, settings, progress and not rank())
        roles, own = assign_roles(job.task, job.config), {channel.name for channel in channels}
        channels = [*(c for c in default_channels(job.task, names, attributes) if c.name not in own), *channels]
        modalities = [m for m in shared_modalities(job.pair) if m != "names" and (attributes or m != "attributes")]
        is_wanted = self_training or checkpoint is not None
        if model == "auto":
            # Names and dense features are channels already, and an encoder would learn useless ones by heart.
            modalities = [name for name in modalities if name in ("graph", "relations", "attributes")]
            is_worth_it = job.pair.links.size(1) >= _MIN_SEEDS_TO_TRAIN and sum(pair.sizes) <= LARGE
            model = _DEFAULT_MODEL if "graph" in modalities and (is_worth_it or is_wanted) else "none"
        else:
            modalities = [*modalities, *["names"] * names] if isinstance(model, str) else []
        if model == "none" and is_wanted:
            raise InputError(
                "no encoder is trained here, so there is none to save or to self-train; leave that option out"
            )
        job.check_memory(0 if model == "none" else len(modalities) or 1, names or attributes, max_memory)
        if model != "none":
            roles = roles.after_training()
            guesses = job.guess_links(channels, roles) if self_training else None
            channels = [*channels, job.train_encoder(model, modalities, roles, guesses, checkpoint)]
        return job.match(channels, roles)


def refine(
    pair: KGPair,
    embeddings: Mapping[str, tuple[Tensor, Tensor]],
    trained_on: Tensor | None,
    *,
    min_precision: float = 0.95,
    split: Split | None = None,
    protocol: Protocol = "all",
    seed: int = 0,
    progress: bool = True,
) -> Alignment:
    """Lift any model's embeddings with a matcher that adds the graphs' structure and nothing else.

    Args:
        pair: the graphs and their seeds.
        embeddings: ``{name: (z_left, z_right)}``, compared by cosine.
        trained_on: every link that those embeddings learned from, or None if they saw none. The matcher fits
            and calibrates its scorer on the other seeds; about a third of all seeds is a good share to keep.
        min_precision, split, protocol, seed, progress: as for :func:`align`.
    """
    settings = Settings(
        model="none",
        self_training=False,
        cardinality="one-to-one",
        names=False,
        attributes=False,
        min_precision=min_precision,
        protocol=protocol,
        seed=seed,
        device=str(pair.links.device),
    )
    job = Job(pair, split, settings, progress)
    seeds = job.split.seeds
    trained_on = seeds[:, :0] if trained_on is None else trained_on.to(seeds.device)
    check_links(trained_on, pair.sizes)
    if Candidates.of(trained_on).among(job.split.test).any():
        raise InputError("trained_on holds test links of this benchmark's split; pass the split you used as split=")
    roles = assign_roles(job.task, job.config, trained_on)
    if not roles.fitting.size(1):
        raise InputError(
            "no seeds are left outside trained_on. The matcher must learn from one-to-one links that the embeddings "
            "have not seen, or it would trust them far too much; train on about two thirds of the seeds"
        )
    job.check_memory(len(embeddings), False, None)
    channels = [EmbeddingChannel(name, vectors) for name, vectors in embeddings.items()]
    return job.match([*structure_channels(), *channels], roles)
