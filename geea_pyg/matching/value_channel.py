"""Names and attribute values as candidates and evidence."""

import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from geea_pyg.data import Candidates, pair_key, split_key
from geea_pyg.matching import value_features
from geea_pyg.matching.attributes import learn_key_pairs
from geea_pyg.matching.channels import Source
from geea_pyg.matching.values import Values
from geea_pyg.matching.view import Views
from geea_pyg.ops import gathered, own_share, segment_max, segment_rank
from geea_pyg.ops.sparse import entries, inverted_top_k

_CANDIDATES = 8
_ENOUGH_ANCHORS = 300
_DISTINCTIVE, _LEAD = 0.3, 1.4


class ValueChannel(Source):
    """Compares what two entities say, under the attribute correspondences that it learns first.

    These come from the ``anchors``, and while those are few also from the pairs whose values single each other out.
    The comparing is done on the CPU.

    Args:
        groups: sets of left and right entities; candidates stay within a set.
        held: true links in those sets, which show how far to trust the values.
    """

    def __init__(
        self,
        name: str,
        values: Values,
        views: Views,
        groups: list[tuple[Tensor, Tensor]],
        anchors: Tensor,
        held: Tensor,
    ) -> None:
        self.name, device, links = name, anchors.device, anchors.cpu()
        groups = [(left.cpu(), right.cpu()) for left, right in groups]
        if links.size(1) < _ENOUGH_ANCHORS:
            self._records = value_features.records(values, None)
            links = torch.cat([links, _distinctive(self._search(groups)).links], dim=1)
        self.keys = learn_key_pairs(values, links)
        self._records = value_features.records(values, self.keys)
        self._fields = value_features.fields(values, self.keys)
        self._equal = {
            name: product
            for level in ("exact", "rough")
            if getattr(self.keys, level).any()
            for name, product in value_features.equalities(values, self.keys, level).items()
        }
        self._around = value_features.surroundings(self._records["words"], views)
        self._marks = [_marks(values, side, device) for side in (0, 1)]
        self.candidates = self._search(groups).to(device)
        self.starters = _distinctive(self.candidates).links
        self.judge(held[:, self._records["words"].both_present(*held.cpu()).to(device)], len(groups[0][1]), doubt=0)

    def _search(self, groups: list[tuple[Tensor, Tensor]]) -> Candidates:
        sides = [csr_array(hstack([product[side] for product in self._records.values()])) for side in (0, 1)]
        keys = []
        for rows in groups:
            for side in (0, 1):
                queries, targets = rows[side][own_share(len(rows[side]))], rows[1 - side]
                query, target = inverted_top_k(sides[side], queries, sides[1 - side], targets, _CANDIDATES)
                keys.append(pair_key(target, query) if side else pair_key(query, target))
        left, right = split_key(gathered(torch.cat(keys)).unique())
        return Candidates(left, right, self.similarity(left, right)).shuffled()

    def similarity(self, left: Tensor, right: Tensor) -> Tensor:
        return self._cosines(left.cpu(), right.cpu())[2].to(left.device)

    def _cosines(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """By spelling, by words, and a blend. Numbers and dates are words, but have no spelling."""
        spelling, words = (product(left, right) for product in self._records.values())
        blend = 0.7 * torch.maximum(spelling, words) + 0.3 * torch.minimum(spelling, words)
        return spelling, words, blend.where(self._records["spelling"].both_present(left, right), words)

    def marks(self, side: int) -> tuple[Tensor, Tensor]:
        return self._marks[side]

    def evidence(self, left: Tensor, right: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        device, ends = left.device, (left.cpu(), right.cpu())
        spelling, words, similarity = self._cosines(*ends)
        features = {
            "spelling": 3 * spelling,
            "words": 3 * words,
            "close": 3 * similarity.square(),
            "present": self._records["words"].both_present(*ends).float(),
            "around": 3 * self._around(*ends),
        }
        prior = 14 * similarity + features["around"]
        for number, field in enumerate(self._fields):
            alike, present = field(*ends), field.both_present(*ends)
            features |= {f"{number} unlike": 3 * (1 - alike) * present, f"{number} alike": 3 * alike**3}
        for level in (level for level in ("exact", "rough") if level in self._equal):
            equal, met, expected = (self._equal[level + part](*ends) for part in ("", " met", " expected"))
            unmet = (expected - met).clamp_(min=0)
            features |= {level: equal / 4, f"log {level}": equal.log1p(), f"{level} unmet": unmet.log1p()}
            prior += (0.25 * equal - 0.5 * unmet) * (1 if level == "exact" else 0.3)
        return {f"{self.name}/{name}": x.to(device) for name, x in features.items()}, self.trust * prior.to(device)


def _distinctive(found: Candidates) -> Candidates:
    """The pairs that are well ahead of every rival of either end."""
    keep = found.score > _DISTINCTIVE
    for entity, size in zip(found.links, found.sizes, strict=True):
        rival = segment_rank(found.score, entity) > 0
        keep &= found.score > _LEAD * segment_max(found.score[rival], entity[rival], size)[entity]
    return found[keep]


def _marks(values: Values, side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    cells = values.sides[side]
    row, reading, _ = entries(values.exact[values.value[side].numpy().copy()])
    return cells.entity[row].to(device), pair_key(cells.key[row], reading).to(device)
