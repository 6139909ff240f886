"""The stages of one run, and their record."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import Module
from tqdm.auto import tqdm

from geea_pyg.data import ATTRIBUTE, KGPair, Split, Task
from geea_pyg.errors import InputError
from geea_pyg.matching import Channel, Matcher, MatcherConfig, ProfileChannel, SeedRoles
from geea_pyg.matching.channels import STRUCTURE, EmbeddingChannel
from geea_pyg.matching.executor import processes, seeded
from geea_pyg.ops import usable_device
from geea_pyg.pipeline import record as describe
from geea_pyg.pipeline.memory import check_memory, estimate_memory
from geea_pyg.pipeline.result import Alignment
from geea_pyg.pipeline.state import pack_inputs, pack_prediction
from geea_pyg.run import SIDES, Record, Settings
from geea_pyg.run.record import Data, Inputs, Seeds, Training
from geea_pyg.training import get_preset, train

_WORTH_A_WORD_GB = 2


class Job:
    """One run, from the split to the result. Only the last step sees the test links."""

    def __init__(self, source: KGPair, split: Split | None, settings: Settings, progress: bool) -> None:
        self.settings, self.progress, self._notes = settings, progress, list(source.notes)
        self.config = MatcherConfig(min_precision=settings["min_precision"], seed=settings["seed"])
        device, links = usable_device(settings["device"]), source.links
        if split is None and source.is_benchmark:
            split = source.split(seed=self.config.seed)
        self.split = (split or Split(links, links[:, :0], links[:, :0])).to(device)
        if settings["protocol"] == "test" and not self.split.test.size(1):
            raise InputError("the test protocol needs test links; give a benchmark or a split, or use 'all'")
        self.pair = KGPair(source.left, source.right, self.split.seeds, answers=source.answers).to(device)
        self.task = Task.of(self.pair, self.split, settings["protocol"], settings["cardinality"])
        self._timings: dict[str, float] = {}
        self._training: Training | None = None
        self._memory = 0.0

    def check_memory(self, encoded: int, values: bool, limit: float | None) -> None:
        self._memory = estimate_memory(self.pair, encoded, values)
        check_memory(self._memory, limit, self.pair.links.device)
        if self.progress and self._memory > _WORTH_A_WORD_GB:
            tqdm.write(f"Estimated memory: {self._memory:.1f} GB", file=sys.stderr)

    def guess_links(self, channels: Sequence[Channel], roles: SeedRoles) -> Tensor:
        with self._stage("guessing"):
            return Matcher(channels, self.config).guess(self.task, roles, self.progress)

    def train_encoder(
        self,
        model: str | Module,
        modalities: list[str],
        roles: SeedRoles,
        guesses: Tensor | None,
        checkpoint: str | os.PathLike[str] | None,
    ) -> EmbeddingChannel:
        name = model if isinstance(model, str) else type(model).__name__
        module: Module
        with self._stage("training"), torch.enable_grad():
            if isinstance(model, str):
                preset = get_preset(model)
                if preset.head is not None:  # The matcher guesses links itself, and must not inherit the head's.
                    preset = replace(preset, head={**preset.head, "posterior": False})
                module, config = preset.build(self.pair, modalities), preset.config
            else:
                module, config = model.to(self.task.same.device), None
            links = roles.anchors, roles.fitting
            result = train(
                module, self.pair, *links, config, guesses=guesses, checkpoint=checkpoint, progress=self.progress
            )
        self._training = Training(
            model=name,
            modalities=modalities,
            guessed_links=0 if guesses is None else guesses.size(1),
            best_epoch=result.best_epoch,
            history=result.history,
        )
        return EmbeddingChannel(name, (result.left, result.right))

    def match(self, channels: Sequence[Channel], roles: SeedRoles) -> Alignment:
        task = self.task
        with self._stage("refining"):
            matcher = Matcher(channels, self.config).fit(task, roles, self.progress)
            prediction = matcher.predict(task)
        estimates, messages = describe.estimate(matcher, task, prediction)
        if dismissed := [c.name for c in channels if not c.is_useful and isinstance(c, EmbeddingChannel)]:
            messages.append(f"Left out, as no better than chance on held-out seeds: {', '.join(dismissed)}.")
        if len(prediction.identical):
            messages.append(
                f"{len(prediction.identical)} more links join an IRI to itself; they are only in clusters.tsv."
            )
        if (cardinality := matcher.cardinality(task)) != "one-to-one" and task.constraint == "auto":
            sides = " and the ".join(
                side for side, word in zip(SIDES, cardinality.split("-to-"), strict=True) if word == "many"
            )
            messages.append(f"Found duplicates in the {sides} source, so links are {cardinality}: each copy is linked.")
        used, validation, counts = matcher.channels.values(), matcher.validation, self.pair.counts()
        has_keys = any(graph[ATTRIBUTE].num_nodes for graph in task.graphs)
        record = Record(
            settings={**self.settings, "cardinality": cardinality},
            versions=describe.versions(),
            data=Data(left=counts["left"], right=counts["right"], links=counts["links"], notes=self._notes),
            inputs=Inputs(
                attribute_keys=has_keys and any(isinstance(c, ProfileChannel) and c.attribute_keys for c in used),
                channels=[channel.name for channel in used if not isinstance(channel, STRUCTURE)],
            ),
            links=len(prediction.links),
            seeds=Seeds(
                total=counts["links"],
                fitting=validation.fitting,
                trial=validation.calibration,
                trial_recovered=validation.recovered,
            ),
            rounds=sum(chain.rounds + self.config.final_rounds for chain in matcher.chains),
            estimates=estimates,
            look_alikes=describe.describe_look_alikes(prediction),
            baseline=describe.equal_names(task, prediction.links) if self.settings["names"] else None,
            messages=messages,
            metrics={},
            curves=describe.describe_curves(matcher, task, prediction, self.split),
            processes=processes(),
            timings=self._timings,
            estimated_memory_gb=round(self._memory, 1),
        )
        if self._training is not None:
            record["training"] = self._training
        pair = replace(self.pair.to("cpu"), dangling=self.split.to("cpu").dangling)
        state = pack_inputs(pair, task.pools) | pack_prediction(matcher, task, prediction)
        result = Alignment(pair, task, matcher, record, state)
        if self.split.test.size(1):
            record["metrics"] = {name: x for name, x in result.evaluate(self.split.test).items() if name != "unjudged"}
        return result

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        with seeded(self.config.seed, self.pair.links.device):
            yield
        self._timings[name] = round(time.perf_counter() - started, 2)
