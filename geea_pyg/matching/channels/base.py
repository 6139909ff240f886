"""The interface of a source of evidence."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from geea_pyg.data import Candidates, Task
from geea_pyg.ops import edge_dot, sort_edges
from geea_pyg.run import Reasons


class KnownLinks(NamedTuple):
    """The links that a channel may use while it is fitted, each as rows ``[2, n]``.

    Attributes:
        train: to learn from.
        held_out: to check how far to trust the result. The scorer learns from these, so the channel must not.
    """

    train: Tensor
    held_out: Tensor


class Features(NamedTuple):
    """A channel's evidence on some pairs.

    Attributes:
        columns: by name, one finite number per pair, best of a size up to about 3. The scorer learns their worth.
        prior: what the channel adds to each pair's log-odds before any learning; about 14 for a perfect match.
    """

    columns: dict[str, Tensor]
    prior: Tensor


class Difference(NamedTuple):
    """One way in which the two entities of a pair can differ.

    Attributes:
        field: what is compared, in words.
        name: how it differs, in words.
        comparable: a mask of the pairs that have the field on both sides.
        differs: a mask of those that differ in this way.
        role: a ``conflict``, such as another birthday, tells two things apart unless the data are noisy throughout.
            A ``slip`` is one that a single wrong key could cause. A ``typo``, and more so other ``wording``, only
            show how noisy the data are.
        like: the names of milder differences in that field. Where true links show all those, they may show this.
    """

    field: str
    name: str
    comparable: Tensor
    differs: Tensor
    role: Literal["conflict", "slip", "typo", "wording"]
    like: tuple[str, ...] = ()


class BoundChannel(ABC):
    """A channel at work on one task. Only :meth:`features` must be written.

    Pairs are :class:`Candidates` of entity rows on the task's device, sorted by left and then by right row.

    Args:
        task: what it works on.

    Attributes:
        follows_beliefs: whether its features change with :meth:`observe`. If not, each pair's are computed once.
        echoes: the features that rise with a pair's own belief. Only seeds can show what those are worth.
    """

    follows_beliefs = False
    echoes: tuple[str, ...] = ()

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def features(self, pairs: Candidates) -> Features:
        """The evidence on each pair, under the same names on every call.

        Args:
            pairs: scored by how far each is among the beliefs itself.
        """

    def propose(self, open_left: Tensor, open_right: Tensor) -> Tensor:
        """Pairs ``[2, n]`` that are worth scoring. By default none.

        Args:
            open_left, open_right: masks of the entities that still look for a partner.
        """
        return self.task.same[:, :0]

    def search_vectors(self, side: int, entities: Tensor) -> Tensor | None:
        """Vectors for one nearest-neighbour search that all channels share. By default none.

        Args:
            side: 0 for left, 1 for right.
            entities: rows of that side.
        """
        return None

    def observe(self, beliefs: Candidates) -> None:  # noqa: B027
        """Take in a new round's beliefs.

        Args:
            beliefs: the seeds and the likely pairs, scored by their log-odds.
        """

    def forget(self) -> None:  # noqa: B027
        """Free what :meth:`observe` made."""

    def similarity(self, pairs: Candidates) -> Tensor | None:
        """One figure per pair to show in explanations, such as a cosine. By default none.

        Args:
            pairs: any pairs.
        """
        return None

    def distinctive(self) -> Candidates | None:
        """The pairs that this channel alone singles out, with their similarity. Many let a run start without seeds."""
        return None

    def kinds(self, side: int) -> Tensor | None:
        """An integer per entity, the same for those of one kind. Kinds may differ in how often they dangle.

        Args:
            side: 0 for left, 1 for right.
        """
        return None

    def describes(self, side: int) -> Tensor | None:
        """A mask of the entities that say so much that two equal ones are copies, and no mere namesakes.

        Args:
            side: 0 for left, 1 for right.
        """
        return None

    def differences(self, pairs: Candidates) -> list[Difference]:
        """How the pairs differ, from which look-alikes are told from true links. By default nothing.

        Args:
            pairs: likely pairs.
        """
        return []

    def signature(self, side: int) -> tuple[Tensor, Tensor] | None:
        """Entities and integers, the same for entities that this channel cannot tell apart; None if it tells none.

        Args:
            side: 0 for left, 1 for right.
        """
        everyone = torch.arange(self.task.sizes[side], device=self.task.same.device)
        return None if self.follows_beliefs else (everyone, everyone)

    def explain(self, pairs: Candidates, beliefs: Candidates) -> Reasons:
        """What speaks for and against each pair. By default nothing; :meth:`Reasons.of_notes` takes plain text.

        Args:
            pairs: any pairs.
            beliefs: the run's seeds and likely pairs, scored by their log-odds.
        """
        return Reasons()


class Channel(ABC):
    """A source of evidence for a :class:`Matcher`. Only ``name`` and :meth:`bind` must be written.

    Attributes:
        name: what the run's record and explanations call it. Each channel of a matcher has its own.
        is_useful: :meth:`fit` sets this to false if the channel has nothing to say on the task.
    """

    name: str
    is_useful = True

    def fit(self, task: Task, links: KnownLinks) -> None:  # noqa: B027
        """Learn from a task. By default nothing.

        Args:
            task: the graphs.
            links: true links, which may be none.
        """

    @abstractmethod
    def bind(self, task: Task) -> BoundChannel:
        """Apply what was learned to a task, which may hold other entities in other rows.

        Args:
            task: the graphs and the entities to link.
        """

    def state_dict(self) -> dict[str, Any]:
        """What was learned, as tensors and JSON values, keyed by ids or words and never by rows."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """The inverse of :meth:`state_dict`.

        Args:
            state: what it returned. Tensors are on the CPU.
        """


def dot_products(vectors: Mapping[str, tuple[Tensor, Tensor]], pairs: Candidates) -> dict[str, Tensor]:
    """By name, the dot product of each sorted pair's left and right vector."""
    left, right = next(iter(vectors.values()))
    edges, _ = sort_edges(pairs.right, pairs.left, (len(right), len(left)))
    return {name: edge_dot(right, left, edges) for name, (left, right) in vectors.items()}


def between(pairs: Candidates, open_left: Tensor, open_right: Tensor) -> Tensor:
    """Those of the pairs whose two ends are open."""
    return pairs[open_left[pairs.left] & open_right[pairs.right]].links
