"""Any ``torch.nn.Module`` as an encoder."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.data import ENTITY, KGPair, dense_features, type_counts
from geea_pyg.errors import InputError
from geea_pyg.nn.bags import count_relations, joint_triples
from geea_pyg.nn.embeddings import split_sides
from geea_pyg.nn.encoders.base import Batch, Encoder
from geea_pyg.nn.fusion import Parts, concat_fusion
from geea_pyg.nn.losses import contrastive_loss


class ModuleEncoder(Encoder):
    """Your own module under a contrastive loss on the links. ``train`` and ``align`` wrap a module in it themselves.

    The module embeds all entities in one call, and returns what :class:`GEEAHead` reads. Without ``inputs``, the
    arguments of its ``forward`` are filled in by name, from both graphs side by side with the left rows first:

    - ``edge_index``: each triple in both directions;
    - ``edge_type``: the left graph's relations, the right one's, and then the inverses of both;
    - ``x``: the graphs' dense feature ``x``;
    - ``n_id`` or ``input``: the numbers of all rows;
    - ``pair``: the pair, without its links.

    Args:
        module: it is moved to the pair's device, and run once to learn its widths.
        pair: the graphs.
        inputs: the arguments of the module's ``forward``.
        names: the modalities to use, if the module returns a dict of them; by default all.
        fusion: maps them to the joint tensor; by default they are normalised and concatenated.
    """

    def __init__(
        self,
        module: Module,
        pair: KGPair,
        inputs: Sequence[Any] | None = None,
        names: Sequence[str] | None = None,
        fusion: Callable[[Parts], Tensor] | None = None,
    ) -> None:
        super().__init__(pair, {})
        device = pair.links.device
        self.module, self._names = module.to(device), names
        # In a tuple, or a fusion that the head holds too would be stored twice.
        self._fusion = (fusion,)
        self._types = [type_counts(graph) for graph in pair.graphs]
        inputs = [inputs] if isinstance(inputs, Tensor) else inputs
        self._args = [value.to(device) if isinstance(value, Tensor) else value for value in inputs or ()]
        self._kwargs = _inputs_by_name(module, pair) if inputs is None else {}
        was_training = module.training
        with torch.no_grad():  # This also gives lazy layers their weights, which an optimizer needs.
            left, right = ({name: part.size(1) for name, part in side.items()} for side in self.eval()())
        self.train(was_training)
        if left != right:
            raise InputError(f"training needs both graphs in one space, but the model's widths are {left} and {right}")
        self.channels = left

    def forward(self, n_id: tuple[Tensor, Tensor] | None = None) -> tuple[Parts, Parts]:
        sides = []
        for side, z in enumerate(
            split_sides(self.module(*self._args, **self._kwargs), self.sizes, self._types, self._names)
        ):
            parts = dict.fromkeys(self._names or [ENTITY], z) if isinstance(z, Tensor) else z
            parts = {name: parts[name] for name in self._names or parts}
            if wrong := [list(part.shape) for part in parts.values() if part.shape[:-1] != (self.sizes[side],)]:
                raise InputError(f"the model returned the shape {wrong[0]} for a graph of {self.sizes[side]} entities")
            sides.append(parts if n_id is None else {name: x.index_select(0, n_id[side]) for name, x in parts.items()})
        return sides[0], sides[1]

    def fuse(self, parts: Parts) -> Tensor:
        if self._fusion[0] is not None:
            return self._fusion[0](parts)
        return parts[ENTITY] if list(parts) == [ENTITY] else concat_fusion(parts)

    def loss(self, batch: Batch) -> Tensor:
        left, right = map(self.fuse, batch.ends())
        return contrastive_loss(left, right)


def _inputs_by_name(module: Module, pair: KGPair) -> dict[str, Any]:
    head, relation, tail = joint_triples(pair)
    rows = torch.arange(sum(pair.sizes), device=head.device)
    known: dict[str, Any] = {
        "edge_index": torch.stack([torch.cat([head, tail]), torch.cat([tail, head])]),
        "edge_type": torch.cat([relation, relation + count_relations(pair)]),
        "n_id": rows,
        "input": rows,
        "pair": KGPair(pair.left, pair.right, pair.links[:, :0].clone()),
    }
    features = [found for graph in pair.graphs if (found := dense_features(graph).get("x"))]
    if len(features) == 2 and features[0][0].size(1) == features[1][0].size(1):
        known["x"] = torch.cat([x.where(mask.unsqueeze(1), 0) for x, mask in features])
    # A compiled module hides its signature.
    parameters = inspect.signature(getattr(module, "_orig_mod", module).forward).parameters
    for name, parameter in parameters.items():
        is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_named and parameter.default is parameter.empty and name not in known:
            raise InputError(
                f"{type(module).__name__}.forward needs {name!r}, and this pair gives only {', '.join(known)}; "
                "keep that input inside the module, or pass the arguments to train as inputs=(...)"
            )
    return {name: value for name, value in known.items() if name in parameters}
