"""``align`` and ``refine``: from a pair of graphs to links."""

import os
from contextlib import nullcontext
from dataclasses import replace

import torch
from torch import Tensor

from geea_pyg.data import (
    Candidates,
    KGPair,
    Protocol,
    Split,
    check_links,
    dense_features,
)
from geea_pyg.errors import InputError
from geea_pyg.matching import LARGE, assign_roles
from geea_pyg.nn import shared_modalities
from geea_pyg.ops import rank, together
from geea_pyg.pipeline.job import Embeddings, Job, Settings
from geea_pyg.pipeline.result import Alignment

_DEFAULT_MODEL, _MIN_SEEDS_TO_TRAIN = "relational", 100


def align(
    pair: KGPair,
    *,
    model: str = "auto",
    self_training: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    names: bool = True,
    attributes: bool = True,
    min_precision: float = 0.95,
    split: Split | None = None,
    protocol: Protocol = "all",
    seed: int = 0,
    device: torch.device | str | None = None,
    max_memory: float | None = None,
    distributed: bool = False,
    progress: bool = True,
) -> Alignment:
    """Find which entities of the two graphs are the same.

    The pair refiner weighs structure, names, attributes and every dense feature that both graphs have.

    Args:
        pair: its links are the seeds. A benchmark's are split first, 30% as seeds and the rest as test links.
        model: the preset of an encoder to train and add as a channel, or ``none``. ``auto`` trains ``relational``
            on structure and attribute keys, unless there are no triples, fewer than 100 seeds, or more than
            100,000 entities in all.
        self_training: the encoder also learns from the links that the refiner is sure of without it.
        checkpoint: a file in which training is saved as it goes, and from which it resumes.
        names, attributes: whether to use entity names, and the other attributes with their values.
        min_precision: accept as many links as keep their expected precision at this.
        split: seeds and test links to use instead of the pair's links.
        protocol: ``all`` links every entity that is no seed; ``test`` only those of test links.
        seed: fixes every random choice. The caller's random state is left as it was.
        device: by default, where the pair is. The result is always on the CPU.
        max_memory: refuse a run that is estimated to need more GB than this; by default, than the machine has.
        distributed: share the work among the ranks of ``torchrun``. Each must make this call, and gets the result.
    """
    settings = Settings(
        model=model,
        self_training=self_training,
        names=names,
        attributes=attributes,
        min_precision=min_precision,
        protocol=protocol,
        seed=seed,
        device=str(device or pair.links.device),
    )
    with together(settings.device) if distributed else nullcontext():
        job = Job(pair, split, settings, progress and not rank())
        roles = assign_roles(job.split.seeds, seed=seed)
        model, modalities = _choose_encoder(job.pair, settings, wanted=self_training or checkpoint is not None)
        job.check_memory(len(modalities), max_memory)
        embeddings = _shared_features(job.pair, names)
        if model != "none":
            embeddings[model] = job.train_encoder(model, modalities, roles, embeddings, checkpoint)
            roles = replace(roles, spare=0)
        return job.refine(roles, embeddings)


def _choose_encoder(pair: KGPair, settings: Settings, wanted: bool) -> tuple[str, list[str]]:
    """The preset to train, or ``none``, and the modalities that it may read."""
    model = settings.model
    modalities = [m for m in shared_modalities(pair) if m != "names" and (settings.attributes or m != "attributes")]
    if model == "auto":
        # Names and dense features are channels already, and an encoder would learn useless ones by heart.
        modalities = [name for name in modalities if name in ("graph", "relations", "attributes")]
        is_worth_it = pair.links.size(1) >= _MIN_SEEDS_TO_TRAIN and sum(pair.sizes) <= LARGE
        model = _DEFAULT_MODEL if "graph" in modalities and (is_worth_it or wanted) else "none"
    elif settings.names:
        modalities.append("names")
    if model == "none" and wanted:
        raise InputError("no encoder is trained here, so there is none to save or to self-train; leave that option out")
    return model, [] if model == "none" else modalities


def refine(
    pair: KGPair,
    embeddings: Embeddings,
    trained_on: Tensor | None,
    *,
    min_precision: float = 0.95,
    split: Split | None = None,
    protocol: Protocol = "all",
    seed: int = 0,
    progress: bool = True,
) -> Alignment:
    """Lift any model's embeddings with the pair refiner, which adds the graphs' structure and nothing else.

    Args:
        embeddings: ``{name: (z_left, z_right)}``, compared by cosine.
        trained_on: every link that those embeddings learned from, or None if they saw none. The refiner fits
            and calibrates its scorer on the other seeds; about a third of all seeds is a good share to keep.

    The other arguments are those of :func:`align`.
    """
    settings = Settings(
        model="none",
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
    if Candidates(trained_on[0], trained_on[1], trained_on[0]).among(job.split.test).any():
        raise InputError("trained_on holds test links of this benchmark's split; pass the split you used as split=")
    roles = assign_roles(seeds, trained_on, seed)
    if not roles.fitting.size(1):
        raise InputError(
            "no seeds are left outside trained_on. The refiner must learn from one-to-one links that the embeddings "
            "have not seen, or it would trust them far too much; train on about two thirds of the seeds"
        )
    job.check_memory(len(embeddings), None)
    return job.refine(roles, embeddings)


def _shared_features(pair: KGPair, names: bool) -> dict[str, tuple[Tensor, Tensor]]:
    left, right = (
        {name: x.where(mask.unsqueeze(1), 0) for name, (x, mask) in dense_features(graph).items()}
        for graph in pair.graphs
    )
    shared = {name: (x, right[name]) for name, x in left.items() if name in right and x.size(1) == right[name].size(1)}
    return {name: sides for name, sides in shared.items() if names or name != "names"}
