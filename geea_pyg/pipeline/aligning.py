"""``align`` and ``refine``: from a pair of graphs to links."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from geea_pyg.data import (
    ATTRIBUTE,
    Candidates,
    KGPair,
    Protocol,
    Split,
    check_links,
    dense_features,
    spelling_features,
)
from geea_pyg.errors import InputError
from geea_pyg.matching import SeedRoles, assign_roles, guess_links, refine_pairs, select_links
from geea_pyg.nn import shared_modalities
from geea_pyg.ops import random_order, segment_rank
from geea_pyg.pipeline.record import describe_refinement, versions
from geea_pyg.pipeline.result import CANDIDATES_PER_ENTITY, Alignment
from geea_pyg.training import get_preset, train

Embeddings = Mapping[str, tuple[Tensor, Tensor]]
_NAME_CHANNELS = 512
_DEFAULT_MODEL, _MIN_SEEDS_TO_TRAIN = "relational", 100


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str
    self_training: bool = False
    names: bool
    attributes: bool
    min_precision: float
    protocol: Protocol
    seed: int
    device: str

    def __post_init__(self) -> None:
        if not 0 <= self.min_precision <= 1:
            raise InputError(f"the minimum precision must lie between 0 and 1, got {self.min_precision}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the random seed must lie between 0 and {2**32 - 1}, got {self.seed}")
        try:
            torch.zeros(1, device=self.device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(f"the device {self.device!r} is not available here; use cpu") from error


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
    progress: bool = True,
) -> Alignment:
    """Find which entities of the two graphs are the same.

    The pair refiner weighs structure, attribute keys, names and every dense feature that both graphs have.

    Args:
        pair: its links are the seeds. A benchmark's are split first, 30% as seeds and the rest as test links.
        model: the preset of an encoder to train and add as a channel, or ``none``. ``auto`` trains ``relational``
            on structure and attribute keys, unless there are no triples or fewer than 100 seeds.
        self_training: the encoder also learns from the links that the refiner is sure of without it.
        checkpoint: a file in which training is saved as it goes, and from which it resumes.
        names, attributes: whether to use entity names, and attribute keys.
        min_precision: accept as many links as keep their expected precision at this.
        split: seeds and test links to use instead of the pair's links.
        protocol: ``all`` links every entity that is no seed; ``test`` only those of test links.
        seed: fixes every random choice. The caller's random state is left as it was.
        device: by default, where the pair is. The result is always on the CPU.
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
    job = _Job(pair, split, settings, progress)
    roles = assign_roles(job.split.seeds, seed=seed)
    with job.stage("features"):
        embeddings = _shared_features(job.pair, names)
    modalities = [name for name in shared_modalities(pair) if name != "names" and (attributes or name != "attributes")]
    if model == "auto":
        # Names and dense features are channels already, and an encoder would learn useless ones by heart.
        modalities = [name for name in modalities if name in ("graph", "relations", "attributes")]
        can_learn = "graph" in modalities and roles.seeds.size(1) >= _MIN_SEEDS_TO_TRAIN
        model = _DEFAULT_MODEL if can_learn else "none"
    elif names:
        modalities.append("names")
    if model != "none":
        embeddings[model] = job.train_encoder(model, modalities, roles, embeddings, checkpoint)
        roles = replace(roles, spare=0)
    return job.refine(roles, embeddings)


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
    job = _Job(pair, split, settings, progress)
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
    return job.refine(roles, embeddings)


def _shared_features(pair: KGPair, names: bool) -> dict[str, tuple[Tensor, Tensor]]:
    left, right = (
        {name: x.where(mask.unsqueeze(1), 0) for name, (x, mask) in dense_features(graph).items()}
        for graph in pair.graphs
    )
    shared = {name: (x, right[name]) for name, x in left.items() if name in right and x.size(1) == right[name].size(1)}
    if not names:
        return {name: sides for name, sides in shared.items() if name != "names"}
    return shared | {"spelling" if "names" in shared else "names": spelling_features(*pair.graphs, _NAME_CHANNELS)}


@dataclass
class _Job:
    """One run, from the split to the result. Only the last step sees the test links."""

    source: KGPair
    given_split: Split | None
    settings: Settings
    progress: bool
    record: dict[str, Any] = field(default_factory=lambda: {"timings": {}})

    def __post_init__(self) -> None:
        split, links = self.given_split, self.source.links
        if split is None and self.source.is_benchmark:
            split = self.source.split(seed=self.settings.seed)
        self.split = (split or Split(links, links[:, :0], links[:, :0])).to(self.settings.device)
        if self.settings.protocol == "test" and not self.split.test.size(1):
            raise InputError("the test protocol needs test links; give a benchmark or a split, or use 'all'")
        seen = KGPair(self.source.left, self.source.right, self.split.seeds)
        self.pair = seen.to(self.settings.device)
        self.pools = self.pair.pools(self.split, self.settings.protocol)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started, device = time.perf_counter(), self.pair.links.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.inference_mode(False):
            torch.manual_seed(self.settings.seed)
            yield
        self.record["timings"][name] = round(time.perf_counter() - started, 2)

    def train_encoder(
        self,
        name: str,
        modalities: list[str],
        roles: SeedRoles,
        embeddings: Embeddings,
        checkpoint: str | os.PathLike[str] | None,
    ) -> tuple[Tensor, Tensor]:
        preset, guesses, progress = get_preset(name), None, self.progress
        if self.settings.self_training:
            with self.stage("guessing"):
                attributes = self.settings.attributes
                guesses = guess_links(
                    self.pair, roles, embeddings, self.pools, attributes=attributes, progress=progress
                )
        with self.stage("training"), torch.enable_grad():
            model, links = preset.build(self.pair, modalities), (roles.anchors, roles.fitting)
            result = train(
                model, self.pair, *links, preset.config, guesses=guesses, checkpoint=checkpoint, progress=progress
            )
        self.record["training"] = {
            "model": name,
            "modalities": modalities,
            "guessed_links": 0 if guesses is None else guesses.size(1),
            "best_epoch": result.best_epoch,
            "history": result.history,
        }
        return result.left, result.right

    def refine(self, roles: SeedRoles, embeddings: Embeddings) -> Alignment:
        if not roles.seeds.size(1) and not embeddings:
            raise InputError("there is nothing to start from; give some seed links, or entity names")
        settings = self.settings
        with self.stage("refining"):
            refinement = refine_pairs(
                self.pair,
                roles,
                embeddings,
                self.pools,
                attributes=settings.attributes,
                progress=self.progress,
            )
        found = refinement.candidates
        accepted = select_links(found, settings.min_precision)
        has_keys = any(graph[ATTRIBUTE].num_nodes for graph in self.pair.graphs)
        run = {
            "settings": asdict(settings),
            "versions": versions(),
            "data": self.pair.counts() | {"notes": list(self.source.notes)},
            "inputs": {
                "attribute_keys": settings.attributes and has_keys,
                "channels": list(refinement.similarities),
            },
            "links": len(accepted),
            **describe_refinement(refinement, roles, accepted, self.pools),
            "metrics": {},
            **self.record,
        }
        if dismissed := [name for name in embeddings if name not in refinement.similarities]:
            run["messages"].append(f"Left out, as no better than chance on held-out seeds: {', '.join(dismissed)}.")
        rows = _worth_keeping(found)
        result = Alignment(
            replace(self.pair.to("cpu"), dangling=self.split.to("cpu").dangling),
            (self.pools[0].cpu(), self.pools[1].cpu()),
            found[rows].to("cpu"),
            accepted.to("cpu"),
            {name: values[rows].cpu() for name, values in refinement.similarities.items()},
            run,
        )
        if self.split.test.size(1):
            run["metrics"] = result.evaluate(self.split.test)
        return result


def _worth_keeping(found: Candidates) -> Tensor:
    """Each left entity's listed candidates and each right entity's best two, in random order for the ties."""
    rows = random_order(len(found), found.left.device)
    left_rank, right_rank = (segment_rank(found.score[rows], entity[rows]) for entity in found.links)
    return rows[(left_rank < CANDIDATES_PER_ENTITY) | (right_rank < 2)]
