"""From the generator and the carrier to ranked facts with probabilities."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import Module, ModuleDict

from geea_pyg.data import Candidates, KGPair, blank_mask, pair_key, split_key
from geea_pyg.nn.fusion import Parts
from geea_pyg.ops import segment_rank, segment_sum
from geea_pyg.ops.sparse import entries, largest, look_up, row_sums
from geea_pyg.synthesis.carrier import Arcs, Carrier, Clues
from geea_pyg.synthesis.generator import Generator
from geea_pyg.synthesis.ranker import Ranker

Mode = Literal["combined", "vae"]
MODES = get_args(Mode)
_KINDS = ("neighbours", "relations", "keys")
_PROPOSALS_PER_CLUE, _RELATIONS_PER_CLUE, _MOST_KEYS, _WORTH_LISTING = 25, 6, 60, 0.1
_CELLS_PER_CHUNK = 1 << 24

# Takes the kind of fact, the proposals and their features, and gives their probabilities. Proposals are the rows
# (new entity, label), and for relations also the neighbour.
_Judge = Callable[[str, Tensor, Tensor], Tensor]


class Draft(NamedTuple):
    """New entities of one graph, numbered from 0, as rows of that graph.

    Attributes:
        neighbours: (new entity, neighbour, probability).
        relations: per neighbour, the likeliest directed relation from the new entity to it.
        triples: per neighbour, the probability of that very triple.
        origins: per neighbour, the source's (relation, neighbour) that was carried over, numbered alike, or -1.
        keys: (new entity, attribute key, probability).
        images: per new entity, the entity with the nearest image, or -1.
    """

    neighbours: Candidates
    relations: Tensor
    triples: Tensor
    origins: Tensor
    keys: Candidates
    images: Tensor


class Synthesizer(Module):
    """Proposes facts from the M-VAE and the alignment, and weighs them with rankers that :meth:`fit` trains.

    Args:
        beliefs: the aligned pairs with their probabilities, seeds included.
        shares: per side, how often each of its directed relations reappears as each of the other's.
    """

    def __init__(self, pair: KGPair, generator: Generator, beliefs: Candidates, shares: Sequence[Candidates]) -> None:
        super().__init__()
        self.pair, self.generator, self.beliefs, self.shares = pair, generator, beliefs, shares
        self.rankers = ModuleDict(
            {f"{mode} {side} {kind}": Ranker() for mode in MODES for side in (0, 1) for kind in _KINDS}
        )

    @torch.no_grad()
    def fit(self, held: Tensor) -> None:
        """Learn what each clue is worth from the links ``held``, which the generator must not have seen."""
        self.eval()
        for side in (0, 1):
            carrier, truth = self._carrier(side, held[side]), Arcs(self.pair.graphs[side])
            for mode in MODES:
                self._fit_rankers(mode, side, carrier, held, truth)

    @torch.no_grad()
    def complete(self, sources: Tensor, side: int, mode: Mode = "combined", k: int = 10) -> Draft:
        """The counterparts on ``side`` of the other graph's ``sources``, each with its ``k`` likeliest neighbours."""
        self.eval()
        carrier = self._carrier(side, sources[:0])

        def judge(kind: str, _: Tensor, features: Tensor) -> Tensor:
            return self.rankers[f"{mode} {side} {kind}"](features)

        def draft(rows: Tensor) -> Draft:
            parts = self.generator.translate(rows, side)
            return self._draft(parts, side, carrier, rows if mode == "combined" else None, judge, k)

        return _join(map(draft, sources.split(self._chunk(side))))

    @torch.no_grad()
    def sample(self, count: int, side: int, temperature: float = 1.0, seed: int = 0, k: int = 10) -> Draft:
        """``count`` new entities for the graph on ``side``. The probabilities are the decoders' own."""
        self.eval()
        parts = self.generator.sample(count, side, temperature, torch.Generator().manual_seed(seed))
        carrier = self._carrier(side, self.beliefs.left[:0])

        def judge(kind: str, _: Tensor, features: Tensor) -> Tensor:
            return self.rankers[f"vae {side} {kind}"](features) if kind == "relations" else features[:, 0].sigmoid()

        chunks = (
            {name: part[rows] for name, part in parts.items()} for rows in torch.arange(count).split(self._chunk(side))
        )
        return _join(self._draft(chunk, side, carrier, None, judge, k) for chunk in chunks)

    def _carrier(self, side: int, hidden: Tensor) -> Carrier:
        return Carrier(self.pair, self.beliefs, self.shares[1 - side], side, hidden)

    def _chunk(self, side: int) -> int:
        return max(min(_CELLS_PER_CHUNK // self.pair.sizes[side], 512), 16)

    def _fit_rankers(self, mode: str, side: int, carrier: Carrier, held: Tensor, truth: Arcs) -> None:
        examples: dict[str, list[tuple[Tensor, Tensor]]] = {kind: [] for kind in _KINDS}
        true_triples = pair_key(truth.head * truth.fans.shape[1] + truth.relation, truth.tail)
        for links in held.split(self._chunk(side), dim=1):

            def judge(kind: str, proposed: Tensor, features: Tensor, targets: Tensor = links[side]) -> Tensor:
                """Records the truth, and answers with it, so that relations are proposed for true neighbours."""
                owner, label = targets[proposed[0]], proposed[1]
                if kind == "relations":
                    true = torch.isin(pair_key(owner * truth.fans.shape[1] + label, proposed[2]), true_triples)
                    fair = look_up(truth.edges, owner, proposed[2]) > 0
                elif kind == "keys":
                    true, fair = look_up(truth.keys, owner, label) > 0, label >= 0
                else:
                    true, fair = look_up(truth.edges, owner, label) > 0, ~torch.isin(label, held[side])
                examples[kind].append((features[fair], true[fair]))
                return (true & fair).float()

            sources = links[1 - side]
            self._draft(
                self.generator.translate(sources, side),
                side,
                carrier,
                sources if mode == "combined" else None,
                judge,
                10,
            )
        for kind, chunks in examples.items():
            ranker = self.rankers[f"{mode} {side} {kind}"]
            assert isinstance(ranker, Ranker)
            ranker.fit(torch.cat([features for features, _ in chunks]), torch.cat([true for _, true in chunks]))

    def _draft(self, parts: Parts, side: int, carrier: Carrier, sources: Tensor | None, judge: _Judge, k: int) -> Draft:
        """Without ``sources`` nothing is carried over."""
        count = len(next(iter(parts.values())))
        logits = {name: self.generator.decode(parts, name, side) for name in ("graph", "relations", "attributes")}
        linked = torch.from_numpy(carrier.target.degree > 0) & ~blank_mask(self.pair.graphs[side])

        found, features = _propose(
            logits["graph"], {} if sources is None else carrier.neighbours(sources), max(k, _PROPOSALS_PER_CLUE)
        )
        if sources is not None:
            features += [torch.from_numpy(column)[found.right] for column in carrier.about_targets.values()]
            features.append(torch.from_numpy(carrier.source.degree)[sources[found.left]].log1p())
        found, table = found[linked[found.right]], torch.stack(features, 1)[linked[found.right]]
        found = found.with_score(judge("neighbours", found.links, table))
        found = found[segment_rank(found.score, found.left) < k]

        keys, features = _propose(logits["attributes"], {} if sources is None else carrier.keys(sources), _MOST_KEYS)
        keys = keys.with_score(judge("keys", keys.links, torch.stack(features, 1)))
        images = self.generator.nearest_images(parts, side)
        relations, chance, origins = _relate(found, logits["relations"], carrier, sources, judge)
        no_images = torch.full((count,), -1)
        return Draft(
            found,
            relations,
            found.score * chance,
            origins,
            keys[keys.score >= _WORTH_LISTING],
            no_images if images is None else images,
        )


def _propose(logits: Tensor | None, clues: Clues, k: int) -> tuple[Candidates, list[Tensor]]:
    """The ``k`` best labels per row by the decoder and by each clue, and what each of them says about all those."""
    if logits is None:
        none = torch.zeros(0, dtype=torch.long)
        return Candidates(none, none, none.float()), [none.float()]
    decoded = pair_key(torch.arange(len(logits)).unsqueeze(1), logits.topk(min(k, logits.size(1))).indices).flatten()
    rows, labels = split_key(torch.cat([decoded, *(_cells(clue, k) for clue in clues.values())]).unique())
    features = [logits[rows, labels]]
    for clue in clues.values():
        value = look_up(clue, rows, labels)
        features += [value.sqrt(), value / torch.from_numpy(row_sums(clue) + 0.1)[rows]]
    return Candidates(rows, labels, features[0]), features


def _cells(clue: csr_array, k: int) -> Tensor:
    return pair_key(*entries(largest(clue, k))[:2])


def _relate(
    found: Candidates, logits: Tensor | None, carrier: Carrier, sources: Tensor | None, judge: _Judge
) -> tuple[Tensor, Tensor, Tensor]:
    """Per neighbour: the likeliest relation, its probability if the neighbour is right, and the carried arc."""
    clues, origins = {"fan": carrier.target.fans[found.right.numpy()]}, torch.full((len(found), 2), -1)
    if sources is not None:
        carried = carrier.arcs_to(sources[found.left], found.right)
        clues["carried"] = carried.relations @ carrier.shares
        arc = carried.arc[carried.arc >= 0]
        origins[carried.arc >= 0] = torch.stack([carrier.source.relation[arc], carrier.source.tail[arc]], 1)
    row, relation = split_key(torch.cat([_cells(clue, _RELATIONS_PER_CLUE) for clue in clues.values()]).unique())
    entity = found.left[row]
    features = [entity.float() if logits is None else logits[entity, relation]]
    for clue in clues.values():
        value = look_up(clue, row, relation)
        features += [value.log1p(), (value / (segment_sum(value, row, len(found))[row] + 0.1)).sqrt()]
    if sources is not None:
        usual = carrier.source.relations[sources.numpy()] @ carrier.shares
        features += [look_up(usual, entity, relation).sqrt(), (carried.arc >= 0)[row].float()]
    chance = judge("relations", torch.stack([entity, relation, found.right[row]]), torch.stack(features, 1))
    best = segment_rank(chance, row) == 0
    return relation[best], chance[best], origins


def _join(drafts: Iterable[Draft]) -> Draft:
    chunks = list(drafts)
    starts = torch.tensor([0, *(len(chunk.images) for chunk in chunks)]).cumsum(0)

    def renumbered(parts: Sequence[Candidates]) -> Candidates:
        left = torch.cat([part.left + start for part, start in zip(parts, starts, strict=False)])
        return Candidates(left, torch.cat([part.right for part in parts]), torch.cat([part.score for part in parts]))

    columns = zip(*chunks, strict=True)
    neighbours, relations, triples, origins, keys, images = (list(column) for column in columns)
    return Draft(
        renumbered(neighbours),
        torch.cat(relations),
        torch.cat(triples),
        torch.cat(origins),
        renumbered(keys),
        torch.cat(images),
    )
