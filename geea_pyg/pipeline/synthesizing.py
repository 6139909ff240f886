"""``synthesize`` and ``sample``: from an alignment to new entities."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from geea_pyg.data import Candidates, KGPair, digest, divide_links
from geea_pyg.errors import InputError
from geea_pyg.io import open_container, replacing, write_container
from geea_pyg.nn import shared_modalities
from geea_pyg.nn.fusion import Parts
from geea_pyg.pipeline.entities import LIKELY, Synthesis, name_entities
from geea_pyg.pipeline.result import Alignment
from geea_pyg.run import SIDES, SYNTHESIZER_FILE
from geea_pyg.synthesis import MODES, Generator, Mode, Synthesizer
from geea_pyg.training import PRESETS, TrainConfig, encoder_of, train

AnyRun = Alignment | str | os.PathLike[str]
Side = Literal["left", "right"]

FORMAT = 1
MAX_SAMPLES = 1_000_000
_MIN_LINKS, _HELD_SHARE, _MOST_HELD, _BELIEVED = 20, 0.2, 1000, 0.02
_HEAD_TRAINING = TrainConfig(epochs=250, batch_size=512, alignment_weight=0, head_learning_rate=4e-3, warmup=0.05)

_trained: WeakKeyDictionary[Alignment, Synthesizer] = WeakKeyDictionary()


def synthesize(
    run: AnyRun,
    ids: Iterable[object] | None = None,
    *,
    into: Side | None = None,
    mode: Mode = "combined",
    neighbours: int = 10,
    progress: bool = True,
) -> Synthesis:
    """Invent the missing counterparts of entities.

    The first call for an alignment trains the head. Given a run folder, it is kept there.

    Args:
        run: an alignment, or its run folder.
        ids: the entities to carry over. By default, all that more likely than not have no counterpart.
        into: the graph that gets new entities. By default both do, and with ``ids`` the right one.
        mode: ``vae`` is the M-VAE alone. ``combined`` adds the entity's own triples, carried over.
        neighbours: how many to list for each entity.
        progress: show progress bars.
    """
    if mode not in MODES:
        raise InputError(f"the mode must be one of {', '.join(MODES)}, got {mode!r}")
    sides, result = _sides(into or ("right" if ids is not None else None), neighbours), _open(run)
    if ids is None:
        chances = [result.dangling_probability(1 - side) for side in sides]
        sources = [result.pools[1 - side][chance > LIKELY] for side, chance in zip(sides, chances, strict=True)]
    else:
        rows = (result.data.row(1 - sides[0], entity) for entity in ([ids] if isinstance(ids, str) else ids))
        sources = [torch.tensor(list(dict.fromkeys(rows)), dtype=torch.long)]
    entities = []
    for side, chosen in zip(sides, sources, strict=True):
        if len(chosen):
            draft = _synthesizer(result, run, progress).complete(chosen, side, mode, neighbours)
            entities += name_entities(draft, result.pair, side, chosen, 0)
    return Synthesis(entities, result.pair)


def sample(
    run: AnyRun,
    count: int,
    *,
    into: Side = "right",
    temperature: float = 1.0,
    seed: int = 0,
    neighbours: int = 10,
    progress: bool = True,
) -> Synthesis:
    """Invent entities from noise.

    Args:
        run: an alignment, or its run folder.
        count: how many to invent.
        into: the graph that gets them.
        temperature: higher gives less typical ones.
        seed: the random seed.
        neighbours: how many to list for each entity.
        progress: show progress bars.
    """
    if not (1 <= count <= MAX_SAMPLES and 0 <= temperature < math.inf and 0 <= seed < 2**32):
        raise InputError(
            f"give 1 to {MAX_SAMPLES} samples, and a temperature and a seed from 0; got {count}, {temperature}, {seed}"
        )
    (side,), result = _sides(into, neighbours), _open(run)
    draft = _synthesizer(result, run, progress).sample(count, side, temperature, seed, neighbours)
    return Synthesis(name_entities(draft, result.pair, side, None, seed), result.pair)


def _sides(into: str | None, neighbours: int) -> list[int]:
    if into not in (*SIDES, None) or neighbours < 1:
        raise InputError(f"give 'left' or 'right' as the graph, and 1 neighbour or more; got {into!r} and {neighbours}")
    return [1, 0] if into is None else [SIDES.index(into)]


def _open(run: AnyRun) -> Alignment:
    return run if isinstance(run, Alignment) else Alignment.load(run)


def _synthesizer(result: Alignment, run: AnyRun, progress: bool) -> Synthesizer:
    if result not in _trained:
        path = None if isinstance(run, Alignment) else Path(run) / SYNTHESIZER_FILE
        with torch.random.fork_rng([]), torch.inference_mode(False), torch.enable_grad():
            torch.manual_seed(result.run["settings"]["seed"])
            if path is not None and path.exists():
                _trained[result] = _read(path, result)
            elif path is not None:
                _trained[result] = _train_and_keep(path, result, progress)
            else:
                _trained[result] = train_synthesizer(result, progress=progress)
    return _trained[result]


def hold_out(result: Alignment) -> tuple[Tensor, Tensor]:
    """The seeds and accepted links, as those that the rankers learn from and those that the head learns from."""
    links = torch.cat([result.pair.links, result.accepted.links], dim=1)
    if links.size(1) < _MIN_LINKS:
        raise InputError(
            f"synthesis learns from links and needs {_MIN_LINKS}; this run has {links.size(1)}. Align with more seeds"
        )
    return divide_links(links, min(_HELD_SHARE, _MOST_HELD / links.size(1)), result.run["settings"]["seed"])


def train_embeddings(pair: KGPair, links: Tensor, progress: bool = True) -> Parts:
    """Each modality but names, the left rows first, from the relational encoder trained on ``links``."""
    modalities = [name for name in shared_modalities(pair) if name != "names"]
    preset = PRESETS["relational"]
    encoder = preset.build(pair, modalities)
    train(encoder, pair, links, config=preset.config, progress=progress)
    with torch.no_grad():
        return encoder_of(encoder.eval()).encode(torch.arange(sum(pair.sizes)))


def train_synthesizer(result: Alignment, generator: Generator | None = None, progress: bool = True) -> Synthesizer:
    """Train an encoder, then the head on its fixed embeddings, then the rankers on links that both have not seen."""
    (held, links), pair = hold_out(result), result.pair
    generator = generator or Generator(pair, train_embeddings(pair, links, progress=progress))
    generator.encoder.unseen[torch.cat([held[0], held[1] + pair.sizes[0]])] = True
    # Small graphs need fewer steps.
    config = replace(_HEAD_TRAINING, max_steps=min(_HEAD_TRAINING.epochs, 100 + sum(pair.sizes) // 200))
    train(generator.head, pair, links, config=config, progress=progress)
    synthesizer = _assemble(result, generator)
    synthesizer.fit(held)
    return synthesizer


def _assemble(result: Alignment, generator: Generator) -> Synthesizer:
    seeds, likely = result.pair.links, result.scored[result.scored.score > _BELIEVED]
    left, right = torch.cat([seeds, likely.links], dim=1)
    beliefs = Candidates(left, right, torch.cat([torch.ones(seeds.size(1)), likely.score.float()]))
    return Synthesizer(result.pair, generator, beliefs, result.relation_shares())


def _identity(result: Alignment) -> str:
    return digest(result.pair.links, result.accepted.links, result.pair.sizes)


def _train_and_keep(path: Path, result: Alignment, progress: bool) -> Synthesizer:
    with replacing(path, "copy the run folder to where you can write") as staged:
        synthesizer = train_synthesizer(result, progress=progress)
        header = {"run": _identity(result), "channels": synthesizer.generator.encoder.channels}
        write_container(staged, synthesizer.state_dict(), FORMAT, header)
    return synthesizer


def _read(path: Path, result: Alignment) -> Synthesizer:
    remedy = "delete this file, and it is trained anew"
    with open_container(path, {FORMAT}, remedy, "torch") as file:
        header, state = file.header, dict(file)
        if header["run"] != _identity(result):
            raise InputError(f"belongs to another run; {remedy}", path)
        parts = {name: state[f"generator.head.model.{name}_table"] for name in header["channels"]}
        synthesizer = _assemble(result, Generator(result.pair, parts))
        synthesizer.load_state_dict(state)
    return synthesizer
