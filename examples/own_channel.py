"""Add evidence of your own: a channel that knows which shelf marks of two libraries belong together.

python examples/own_channel.py

Both catalogues hold the same books, and several editions of a book share its title. The second library has
renumbered its shelves by a rule that no comparison of texts could find, but that the seed links give away.
"""

import random
from collections import Counter, defaultdict

import polars as pl
import torch

import geea_pyg
from geea_pyg.data import ATTRIBUTES
from geea_pyg.matching import BoundChannel, Channel, Features
from geea_pyg.run import Reasons


def shelves(graph):
    """Per entity, the number in its shelf mark, such as S-417, or None."""
    found, keys = [None] * graph["entity"].num_nodes, graph["attribute"].ids
    for (entity, key), text in zip(graph[ATTRIBUTES].edge_index.T.tolist(), graph[ATTRIBUTES].literal, strict=True):
        if keys[key] == "mark":
            found[entity] = int(text.removeprefix("S-"))
    return found


class ShelfChannel(Channel):
    """Learns what the second library added to each shelf's number."""

    name, offset = "shelves", 0

    def fit(self, task, links):
        left, right = map(shelves, task.graphs)
        known = [(left[x], right[y]) for x, y in links.train.T.tolist()]
        offsets = Counter(b - a for a, b in known if None not in (a, b))
        self.offset, self.is_useful = max(offsets, key=offsets.get, default=0), bool(offsets)

    def bind(self, task):
        return BoundShelves(task, self.offset)

    def state_dict(self):
        return {"offset": self.offset}

    def load_state_dict(self, state):
        self.offset = state["offset"]


class BoundShelves(BoundChannel):
    def __init__(self, task, offset):
        super().__init__(task)
        self.left = [None if shelf is None else shelf + offset for shelf in shelves(task.left)]
        self.right = shelves(task.right)

    def features(self, pairs):
        """Each column has one number per pair. A missing shelf speaks neither for a pair nor against it."""
        ends = [(self.left[x], self.right[y]) for x, y in pairs.links.T.tolist()]
        same = pairs.score.new_tensor([a is not None and a == b for a, b in ends])
        other = pairs.score.new_tensor([None not in (a, b) and a != b for a, b in ends])
        return Features({"same": same, "other": other}, prior=5 * (same - other))

    def propose(self, open_left, open_right):
        books = defaultdict(list)
        for y in open_right.nonzero()[:, 0].tolist():
            books[self.right[y]].append(y)
        books.pop(None, None)
        pairs = [(x, y) for x in open_left.nonzero()[:, 0].tolist() for y in books[self.left[x]]]
        return torch.tensor(pairs, dtype=torch.long, device=open_left.device).view(-1, 2).T

    def explain(self, pairs, beliefs):
        same = self.features(pairs).columns["same"].tolist()
        return Reasons.of_notes(pairs, ["the shelves correspond" if is_same else None for is_same in same])


def catalogues(books=300, editions=3):
    """Two tables, in which the book a7 is b7."""
    rng = random.Random(0)
    titles = ["".join(rng.choices("aeioubdgklmnrst", k=12)).title() for _ in range(books // editions)]
    shelf = rng.sample(range(100, 900), books)
    return [
        pl.DataFrame(
            [(f"{side}{n}", titles[n // editions], f"S-{shelf[n] + offset}") for n in range(books)],
            ["id", "title", "mark"],
            orient="row",
        )
        for side, offset in (("a", 0), ("b", 2345))
    ]


if __name__ == "__main__":
    pair = geea_pyg.load_pair(*catalogues(), [(f"a{n}", f"b{n}") for n in range(0, 60, 3)])
    for title, channels in (("Without the channel", []), ("With it", [ShelfChannel()])):
        result = geea_pyg.align(pair, attributes=False, channels=channels)
        right = sum(link.left[1:] == link.right[1:] for link in result.links)
        print(f"{title}: {right} right links of {len(result.links)}")
    print(result.explain("a100"))
