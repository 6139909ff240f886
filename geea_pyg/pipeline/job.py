"""The stages of one run, with their settings and their record."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import torch
from torch import Tensor
from tqdm.auto import tqdm

from geea_pyg.data import (
    ATTRIBUTE,
    Candidates,
    KGPair,
    Protocol,
    Split,
)
from geea_pyg.errors import InputError
from geea_pyg.matching import SeedRoles, guess_links, refine_pairs, select_links
from geea_pyg.ops import random_order, ranks, segment_rank
from geea_pyg.pipeline.memory import check_memory, estimate_memory
from geea_pyg.pipeline.record import describe_curves, describe_refinement, versions
from geea_pyg.pipeline.result import CANDIDATES_PER_ENTITY, Alignment
from geea_pyg.training import get_preset, train

Embeddings = Mapping[str, tuple[Tensor, Tensor]]
_WORTH_A_WORD_GB = 2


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


@dataclass
class Job:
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
        seen = KGPair(self.source.left, self.source.right, self.split.seeds, answers=self.source.answers)
        self.pair = seen.to(self.settings.device)
        self.pools = self.pair.pools(self.split, self.settings.protocol)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started, device = time.perf_counter(), self.pair.links.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.inference_mode(False):
            torch.manual_seed(self.settings.seed)
            yield
        self.record["timings"][name] = round(time.perf_counter() - started, 2)

    def check_memory(self, encoded: int, limit: float | None) -> None:
        needed = estimate_memory(self.pair, encoded, values=self.settings.names or self.settings.attributes)
        check_memory(needed, limit, self.pair.links.device)
        self.record["estimated_memory_gb"] = round(needed, 1)
        if self.progress and needed > _WORTH_A_WORD_GB:
            tqdm.write(f"Estimated memory: {needed:.1f} GB", file=sys.stderr)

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
                inputs = {"names": self.settings.names, "attributes": self.settings.attributes}
                guesses = guess_links(self.pair, roles, embeddings, self.pools, progress=progress, **inputs)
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
        settings = self.settings
        with self.stage("refining"):
            refinement = refine_pairs(
                self.pair,
                roles,
                embeddings,
                self.pools,
                names=settings.names,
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
            **describe_refinement(refinement, accepted, self.pools),
            "metrics": {},
            "curves": describe_curves(refinement, self.split),
            "processes": ranks(),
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
