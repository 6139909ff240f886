"""``GEEAHead``: GEEA's generative losses around any alignment model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import Module, ModuleDict

from geea_pyg.data import ENTITY, KGPair, check_links
from geea_pyg.nn.decoders import FeatureDecoder
from geea_pyg.nn.embeddings import Embedding, select_modalities, split_sides
from geea_pyg.nn.fusion import Parts, concat_fusion, present
from geea_pyg.nn.targets import Target, VectorTarget, pair_targets
from geea_pyg.nn.vae import FLOWS, Flow, MutualVAE
from geea_pyg.ops import find

_Flows = Mapping[str, Mapping[str, Flow]]
TargetSpec = str | Sequence[str] | tuple[Tensor, Tensor] | None

FLOW_WEIGHTS = {"xx": 1.0, "yy": 1.0, "xy": 5.0, "yx": 5.0}
LOSS_WEIGHTS = {"distribution": 0.5, "prior": 1.0, "post": 1.0}


@dataclass(frozen=True)
class HeadOutput:
    """Joint embeddings, their parts as ``{modality: (left, right)}``, and the head's loss.

    ``terms`` are weighted and add up to ``loss``. They are named ``distribution/MODALITY``,
    ``prior/MODALITY/FEATURE`` and ``post``.
    """

    left: Tensor
    right: Tensor
    modalities: dict[str, tuple[Tensor, Tensor]]
    loss: Tensor
    terms: dict[str, Tensor]


class _Batch(NamedTuple):
    """One side's rows for a step: a random sample, then its ends of the links."""

    parts: Parts
    has: Mapping[str, Tensor]
    entities: Tensor
    sampled: int

    def flow(self, values: Tensor, cross: bool) -> Tensor:
        return values[self.sampled :] if cross else values[: self.sampled]


class GEEAHead(Module):
    """Generative entity alignment (Guo et al., 2024, equations 14-22) for any model.

    Each modality gets a :class:`MutualVAE`, run in four flows: left to left and right to right on random
    entities, left to right and right to left on links. The loss has three kinds of terms:

    - *distribution* matching: the KL divergence of the two self flows from the unit normal;
    - *prior* reconstruction: decoding each flow's output to the concrete features of its target;
    - *post* reconstruction: the fused outputs against the target's joint embedding, which gets no gradient.

    The fourth term of equation 22, prediction matching, is the model's own alignment loss. Unlike in the
    paper, flows are averaged by their weights, not summed. A zero row stands for a modality that an entity lacks,
    and is left out of every term.

    Args:
        model: returns ``(left, right)``, each a tensor or a dict of modalities, or one such value with the
            left rows first. It needs no base class.
        pair: gives the reconstruction targets. Its links are never read.
        channels: the width of the embeddings, or ``{modality: width}``.
        fusion: maps ``{modality: tensor}`` to the joint tensor. By default a lone tensor is its own joint,
            and modalities are normalised and concatenated.
        targets: per modality, the name or names of the pair's features to reconstruct, a ``(left, right)``
            pair of matrices, or None. By default a modality named after a feature (``graph``, ``relations``,
            ``attributes``, ``images``...) reconstructs it, and a lone tensor reconstructs them all.
        hidden_channels, latent_channels, directed: of each :class:`MutualVAE`.
        decoder_channels: the hidden layers of each feature decoder.
        batch_size, link_batch_size: the most rows per step in a self flow, and in a cross flow.
        negatives: how many labels stand in for all the false ones.
        in_batch: also score each row against all the labels of the other rows. Decoders then learn in far fewer steps.
        flow_weights, loss_weights: entries that replace those of ``FLOW_WEIGHTS`` and ``LOSS_WEIGHTS``.

    Example::

        head = GEEAHead(model, pair, channels=128)
        out = head(*model_args, links=train_links)
        (alignment_loss(out.left, out.right) + out.loss).backward()
    """

    def __init__(
        self,
        model: Module,
        pair: KGPair,
        channels: int | Mapping[str, int],
        *,
        fusion: Callable[[Parts], Tensor] | None = None,
        targets: Mapping[str, TargetSpec] | None = None,
        hidden_channels: Sequence[int] = (256,),
        latent_channels: int = 128,
        decoder_channels: Sequence[int] = (128,),
        directed: bool = False,
        batch_size: int = 1024,
        link_batch_size: int = 1024,
        negatives: int = 512,
        in_batch: bool = False,
        flow_weights: Mapping[str, float] | None = None,
        loss_weights: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.model, self.fusion, self.sizes = model, fusion, pair.sizes
        self.batch_size, self.link_batch_size = batch_size, link_batch_size
        self.channels = dict(channels) if isinstance(channels, Mapping) else {ENTITY: channels}
        self.flow_weights = _override(FLOW_WEIGHTS, flow_weights, "flow_weights")
        self.loss_weights = _override(LOSS_WEIGHTS, loss_weights, "loss_weights")
        features = pair_targets(pair)
        defaults: dict[str, TargetSpec] = {
            name: list(features) if name == ENTITY else name if name in features else None for name in self.channels
        }
        self.vaes, self.decoders = ModuleDict(), ModuleDict()
        for name, spec in _override(defaults, targets, "targets").items():
            self.vaes[name] = MutualVAE(self.channels[name], hidden_channels, latent_channels, directed)
            for feature, sides in _resolve_targets(spec, features, pair.sizes).items():
                decoder = FeatureDecoder(self.channels[name], sides, decoder_channels, negatives, in_batch)
                self.decoders[f"{name}/{feature}"] = decoder
        like = next((parameter for parameter in model.parameters() if parameter.is_floating_point()), None)
        if like is not None:
            self.vaes.to(like)
            self.decoders.to(like)

    def forward(self, *args: Any, links: Tensor | None = None, **kwargs: Any) -> HeadOutput:
        """Run the model on the other arguments, then :meth:`loss` on what it returns."""
        return self.loss(*split_sides(self.model(*args, **kwargs), self.channels, self.sizes), links=links)

    def loss(
        self,
        z_left: Embedding,
        z_right: Embedding,
        links: Tensor | None = None,
        n_id: tuple[Tensor, Tensor] | None = None,
        sample: tuple[Tensor, Tensor] | None = None,
    ) -> HeadOutput:
        """The head's loss on embeddings that you computed.

        Args:
            links: training links ``[2, n]``, as rows of the whole graphs. Without any, the cross flows rest.
            n_id: for sampled nodes, the entity behind each row of ``z_left`` and of ``z_right``. Links with
                an end outside the sample are left out.
            sample: the entities for the self flows, among ``n_id``. By default they are drawn from all rows.
        """
        left, right = (select_modalities(z, self.channels) for z in (z_left, z_right))
        batches = self._draw((left, right), links, n_id, sample)
        flows: dict[str, dict[str, Flow]] = {
            name: vae({flow: batches[s].flow(batches[s].parts[name], s != t) for flow, (s, t) in FLOWS.items()})
            for name, vae in self.vaes.items()
        }
        terms = {}
        for name, flow in flows.items():
            own = zip(("xx", "yy"), batches, strict=True)
            terms[f"distribution/{name}"] = self._average(
                {key: (flow[key].kl(), batch.flow(batch.has[name], False)) for key, batch in own}
            )
        for key, decoder in self.decoders.items():
            assert isinstance(decoder, FeatureDecoder)
            if self.loss_weights["prior"]:
                terms[f"prior/{key}"] = self._prior(decoder, key.rpartition("/")[0], flows, batches)
        terms["post"] = self._post(flows, batches)
        terms = {name: self.loss_weights[name.partition("/")[0]] * term for name, term in terms.items()}
        modalities = {name: (left[name], right[name]) for name in self.channels}
        total = torch.stack(list(terms.values())).sum()
        return HeadOutput(self.fuse(left), self.fuse(right), modalities, total, terms)

    def fuse(self, parts: Parts) -> Tensor:
        """The joint embedding of one side's modalities."""
        if self.fusion is not None:
            return self.fusion(parts)
        return parts[ENTITY] if list(parts) == [ENTITY] else concat_fusion(parts)

    def translate(self, parts: Parts, flow: str = "xy", mask: bool = True) -> Parts:
        """One side's modalities as a flow rebuilds them, without noise: ``xy`` is from left to right.

        With ``mask`` an absent modality stays absent.
        """
        translated = {}
        for name, vae in self.vaes.items():
            assert isinstance(vae, MutualVAE)
            output = vae.decode(vae.encode(parts[name])[0], flow)
            translated[name] = output * present(parts[name]).unsqueeze(1) if mask else output
        return translated

    def _draw(
        self,
        sides: Sequence[Parts],
        links: Tensor | None,
        n_id: tuple[Tensor, Tensor] | None,
        sample: tuple[Tensor, Tensor] | None,
    ) -> list[_Batch]:
        device = next(iter(sides[0].values())).device
        links = torch.zeros((2, 0), dtype=torch.long, device=device) if links is None else links.to(device)
        check_links(links, self.sizes)
        if n_id is None:
            ids = [torch.arange(size, device=device) for size in self.sizes]
        else:
            ids = [side_ids.to(device) for side_ids in n_id]
            links = torch.stack(list(map(_local_rows, links, ids)))
            links = links[:, (links >= 0).all(0)]
        links = links[:, torch.randperm(links.size(1), device=device)[: self.link_batch_size]]
        batches = []
        for side, (parts, entities) in enumerate(zip(sides, ids, strict=True)):
            if wrong := {len(part) for part in parts.values()} - {len(entities)}:
                raise ValueError(f"got {wrong.pop()} rows for {len(entities)} entities; for a sample pass n_id")
            if sample is None:
                own = torch.randperm(len(entities), device=device)[: self.batch_size]
            elif ((own := _local_rows(sample[side], entities)) < 0).any():
                raise ValueError("sample names entities that are not in n_id")
            rows = torch.cat([own, links[side]])
            chosen = {name: part.index_select(0, rows) for name, part in parts.items()}
            has = {name: present(part) for name, part in chosen.items()}
            batches.append(_Batch(chosen, has, entities[rows], len(own)))
        return batches

    def _prior(self, decoder: FeatureDecoder, name: str, flows: _Flows, batches: Sequence[_Batch]) -> Tensor:
        losses = {}
        for side, (own, cross) in enumerate((("xx", "yx"), ("yy", "xy"))):
            batch, other = batches[side], batches[1 - side]
            outputs = torch.cat([flows[name][own].output, flows[name][cross].output])
            has_source = torch.cat([batch.flow(batch.has[name], False), other.flow(other.has[name], True)])
            loss, counts = decoder.loss(outputs, batch.entities, side, has_source & batch.has[name])
            for flow in (own, cross):
                losses[flow] = batch.flow(loss, flow == cross), batch.flow(counts, flow == cross)
        return self._average(losses)

    def _post(self, flows: _Flows, batches: Sequence[_Batch]) -> Tensor:
        losses = {}
        for flow, (s, t) in FLOWS.items():
            source, target, cross = batches[s], batches[t], s != t
            both = {n: (source.flow(source.has[n], cross) & target.flow(target.has[n], cross))[:, None] for n in flows}
            rebuilt = self.fuse({name: flows[name][flow].output * both[name] for name in flows})
            with torch.no_grad():
                truth = self.fuse({name: target.flow(target.parts[name], cross) * both[name] for name in flows})
            losses[flow] = (rebuilt - truth).square().mean(1), torch.cat(list(both.values()), dim=1).any(1)
        return self._average(losses)

    def _average(self, losses: Mapping[str, tuple[Tensor, Tensor]]) -> Tensor:
        """The weighted mean over flows of the mean over the masked rows. A flow without any adds nothing."""
        means = [
            self.flow_weights[flow] * (loss * counts).sum() / counts.sum().clamp(min=1)
            for flow, (loss, counts) in losses.items()
        ]
        return torch.stack(means).sum() / (sum(self.flow_weights[flow] for flow in losses) or 1)


def _override(defaults: Mapping[str, Any], given: Mapping[str, Any] | None, argument: str) -> dict[str, Any]:
    if unknown := set(given or ()) - set(defaults):
        raise ValueError(f"{argument} has the unknown keys {sorted(unknown)}; choose from {list(defaults)}")
    return {**defaults, **(given or {})}


def _resolve_targets(
    spec: TargetSpec, features: Mapping[str, Sequence[Target | None]], sizes: tuple[int, int]
) -> dict[str, Sequence[Target | None]]:
    items = [spec] if isinstance(spec, str) else list(spec or ())
    if matrices := [item for item in items if isinstance(item, Tensor)]:
        if tuple(map(len, matrices)) != sizes:
            raise ValueError(f"a target needs {sizes} rows on the two sides, got {tuple(map(len, matrices))}")
        return {"given": [VectorTarget(x.detach(), x.new_ones(len(x), dtype=torch.bool)) for x in matrices]}
    if unknown := set(items) - set(features):
        raise ValueError(f"the pair has no feature {unknown.pop()!r}; it has {list(features)}")
    return {name: features[name] for name in map(str, items)}


def _local_rows(entities: Tensor, n_id: Tensor) -> Tensor:
    """Where each entity is in ``n_id``, or -1."""
    ordered, order = n_id.sort()
    hit, place = find(ordered, entities.contiguous())
    return torch.full_like(entities, -1).index_copy_(0, hit, order[place])
