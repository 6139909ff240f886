"""``GEEAHead``: GEEA's generative losses around any alignment model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import Module, ModuleDict
from torch_geometric.nn.inits import reset

from geea_pyg.data import ENTITY, KGPair, check_links, type_counts
from geea_pyg.nn.decoders import FeatureDecoder
from geea_pyg.nn.embeddings import Embedding, select_modalities, split_sides, stack_types
from geea_pyg.nn.flow_batch import FlowBatch, Sides, draw_flow_batches
from geea_pyg.nn.fusion import Parts, concat_fusion, present
from geea_pyg.nn.losses import blockwise_contrastive_loss
from geea_pyg.nn.posterior import PosteriorConfig, PosteriorMatching
from geea_pyg.nn.targets import TargetSpec, pair_targets, resolve_targets
from geea_pyg.nn.vae import FLOWS, Flow, MutualVAE, Width, side_widths

_Flows = Mapping[str, Mapping[str, Flow]]
_Embedded = TypeVar("_Embedded", Tensor, Parts)

FLOW_WEIGHTS = {"xx": 1.0, "yy": 1.0, "xy": 5.0, "yx": 5.0}
LOSS_WEIGHTS = {"distribution": 0.5, "prior": 1.0, "post": 1.0, "posterior": 1.0}
# Squared error alone pulls translations towards the mean. A little contrast keeps each nearest to its own target.
_POST_CONTRAST = 0.05


@dataclass(frozen=True)
class HeadOutput:
    """What the head returns.

    Attributes:
        left, right: the joint embeddings.
        modalities: their parts, as ``{modality: (left, right)}``.
        loss: the head's loss, to add to the model's own.
        terms: weighted, and adding up to ``loss``: ``distribution/MODALITY``, ``prior/MODALITY/FEATURE``, ``post``
            and ``posterior``.
    """

    left: Tensor
    right: Tensor
    modalities: dict[str, tuple[Tensor, Tensor]]
    loss: Tensor
    terms: dict[str, Tensor]


class GEEAHead(Module):
    """Generative entity alignment (Guo et al., 2024, equations 14-22) for any model.

    Each modality gets a :class:`MutualVAE`, run in four flows: left to left and right to right on random
    entities, left to right and right to left on links. The loss has four kinds of terms:

    - *distribution* matching: the KL divergence of the two self flows from the unit normal;
    - *prior* reconstruction: decoding each flow's output to the concrete features of its target;
    - *post* reconstruction: the fused outputs against the target's joint embedding, which gets no gradient;
    - *posterior* matching, which the paper lacks: a contrastive loss on links that the head guesses as training goes
      on. It is the term that improves the alignment, and it makes training iterative. See :class:`PosteriorMatching`.

    The last term of equation 22, prediction matching, is the model's own alignment loss. Unlike in the
    paper, flows are averaged by their weights, not summed. A zero row stands for a modality that an entity lacks,
    and is left out of every term.

    Args:
        model: returns ``(left, right)``, each a tensor, a dict of modalities or a dict of node types, or one such
            value with the left rows first. It needs no base class, and may have lazy layers.
        pair: gives the reconstruction targets and the neighbours. Its links are never read.
        channels: the width of the embeddings, or ``{modality: width}``. A width ``(left, right)`` says that the two
            graphs are embedded in separate spaces, which :meth:`translate` learns to join.
        posterior: true, its settings, or false for the paper's head.
        skip: make :meth:`translate` land on its target. The cross flows get a linear path around the VAE, and learn
            from post reconstruction alone, which is then relative to the embeddings' size and partly contrastive. By
            default it is on when ``posterior`` is.
        fusion: maps ``{modality: tensor}`` to the joint tensor. By default a lone tensor is its own joint,
            and modalities are normalised and concatenated.
        targets: per modality, the name or names of the pair's features to reconstruct, a ``(left, right)``
            pair of matrices, or None. By default a modality named after a feature (``graph``, ``relations``,
            ``attributes``, ``images``...) reconstructs it, and a lone tensor reconstructs them all. Posterior matching
            reads the triples, and of the other features only these.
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
        channels: Width | Mapping[str, Width],
        *,
        posterior: bool | PosteriorConfig = True,
        skip: bool | None = None,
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
        self.skip = bool(posterior) if skip is None else skip
        self.channels = dict(channels) if isinstance(channels, Mapping) else {ENTITY: channels}
        self.flow_weights = _override(FLOW_WEIGHTS, flow_weights, "flow_weights")
        self.loss_weights = _override(LOSS_WEIGHTS, loss_weights, "loss_weights")
        self._widths = [{name: side_widths(width)[side] for name, width in self.channels.items()} for side in (0, 1)]
        self._types = [type_counts(graph) for graph in pair.graphs]
        features = pair_targets(pair)
        defaults: dict[str, TargetSpec] = {
            name: list(features) if name == ENTITY else name if name in features else None for name in self.channels
        }
        self.vaes, self.decoders, read = ModuleDict(), ModuleDict(), {"relations"}
        for name, spec in _override(defaults, targets, "targets").items():
            self.vaes[name] = MutualVAE(self.channels[name], hidden_channels, latent_channels, directed, self.skip)
            for feature, sides in resolve_targets(spec, features, pair.sizes).items():
                width = max(side_widths(self.channels[name]))
                self.decoders[f"{name}/{feature}"] = FeatureDecoder(width, sides, decoder_channels, negatives, in_batch)
                read.add(feature)
        config = posterior if isinstance(posterior, PosteriorConfig) else None
        self.posterior = PosteriorMatching(pair, read, config) if posterior else None
        # A lazy parameter has a device and a dtype, but cannot be passed on as a tensor.
        like = next((x for x in chain(model.parameters(), model.buffers()) if x.dtype.is_floating_point), None)
        if like is not None:
            self.vaes.to(like.device, like.dtype)
            self.decoders.to(like.device, like.dtype)
        if self.posterior is not None:
            self.posterior.to(pair.links.device if like is None else like.device)

    def reset_parameters(self) -> None:
        """Draw the weights of the head and of the model anew, and forget all guesses."""
        for part in self.children():
            reset(part)

    def forward(self, *args: Any, links: Tensor | None = None, **kwargs: Any) -> HeadOutput:
        """Run the model on the other arguments, then :meth:`loss` on what it returns.

        Args:
            args, kwargs: the model's own arguments.
            links: training links ``[2, n]``, all or a batch.
        """
        return self._loss_of(self.model(*args, **kwargs), links)

    # The head draws rows and guesses of ever new sizes, so only the model gains from compiling.
    @torch.compiler.disable
    def _loss_of(self, output: Any, links: Tensor | None) -> HeadOutput:
        return self.loss(*split_sides(output, self.sizes, self._types, list(self.channels)), links=links)

    @torch.compiler.disable
    def loss(
        self,
        z_left: Embedding,
        z_right: Embedding,
        links: Tensor | None = None,
        n_id: Sides | None = None,
        sample: Sides | None = None,
        guesses: Tensor | None = None,
    ) -> HeadOutput:
        """The head's loss on embeddings that you computed.

        In training mode with gradients on, a call is one step of posterior matching, which takes ``links`` as true.

        Args:
            z_left, z_right: each side's embeddings, as the model would return them.
            links: training links ``[2, n]``, all or a batch, as rows of the whole graphs.
            n_id: for sampled nodes, the entity behind each row of ``z_left`` and of ``z_right``. The cross flows leave
                out links with an end outside the sample. Posterior matching keeps each entity's latest embedding.
            sample: the entities for the self flows, among ``n_id``. By default they are drawn from all rows.
            guesses: this step's guesses, from ``head.posterior.draw()`` and among ``n_id``. With them, no embeddings
                are kept, and calling ``head.posterior.update`` is up to you.
        """
        sides = self._read((z_left, z_right), n_id)
        left, right = map(self.fuse, sides)
        if links is None:
            links = torch.zeros((2, 0), dtype=torch.long, device=left.device)
        check_links(links, self.sizes)
        links = links.to(left.device)
        n_id = n_id and (n_id[0].to(left.device), n_id[1].to(left.device))
        terms = {}
        if self.posterior is not None:
            if self.training and torch.is_grad_enabled():
                self.posterior.step(links, (left, right) if guesses is None else None, n_id)
            guesses = self.posterior.draw() if guesses is None else guesses.to(left.device)
            terms["posterior"] = self._posterior(self.posterior, (left, right), n_id, guesses)
            links = torch.cat([links, guesses], dim=1)
        batches = draw_flow_batches(sides, links, n_id, sample, (self.batch_size, self.link_batch_size))
        terms = self._generative_terms(batches) | terms
        terms = {name: self.loss_weights[name.partition("/")[0]] * term for name, term in terms.items()}
        modalities = {name: (sides[0][name], sides[1][name]) for name in self.channels}
        return HeadOutput(left, right, modalities, torch.stack(list(terms.values())).sum(), terms)

    def fuse(self, parts: Parts) -> Tensor:
        """The joint embedding of one side's modalities.

        Args:
            parts: ``{modality: [entities, width]}``.
        """
        if self.fusion is not None:
            return self.fusion(parts)
        return parts[ENTITY] if list(parts) == [ENTITY] else concat_fusion(parts)

    def translate(self, parts: _Embedded, flow: str = "xy", mask: bool = True) -> _Embedded:
        """One side's embeddings as a flow rebuilds them, without noise.

        Args:
            parts: ``{modality: tensor}``, or the tensor if there is one modality. The result has the same form.
            flow: ``xy`` is from left to right and ``yx`` back; ``xx`` and ``yy`` stay on their side.
            mask: an absent modality stays absent.
        """
        if isinstance(parts, Tensor):
            (translated,) = self.translate(dict.fromkeys(self.channels, parts), flow, mask).values()
            return translated
        outputs = {}
        for name, vae in self.vaes.items():
            assert isinstance(vae, MutualVAE)
            output = vae.translate(parts[name], flow)
            outputs[name] = output * present(parts[name]).unsqueeze(1) if mask else output
        return outputs

    def _read(self, embeddings: Sequence[Embedding], n_id: Sides | None) -> list[Parts]:
        sides: list[Parts] = []
        for side, z in enumerate(embeddings):
            sides.append(select_modalities(stack_types(z, self._types[side]), self._widths[side]))
            count = self.sizes[side] if n_id is None else len(n_id[side])
            if wrong := {len(part) for part in sides[-1].values()} - {count}:
                raise ValueError(f"got {wrong.pop()} rows for {count} entities; for a sample pass n_id")
        return sides

    def _posterior(self, posterior: PosteriorMatching, joint: Sides, n_id: Sides | None, guesses: Tensor) -> Tensor:
        if not all(isinstance(width, int) for width in self.channels.values()):
            return joint[0].new_zeros(())  # Separate spaces are not compared. Only the cross flows learn the guesses.
        x, y = posterior.ends(*joint, n_id, guesses)
        return blockwise_contrastive_loss(x, y, posterior.config.temperature, posterior.config.negatives)

    def _generative_terms(self, batches: Sequence[FlowBatch]) -> dict[str, Tensor]:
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
        return terms | {"post": self._post(flows, batches)}

    def _prior(self, decoder: FeatureDecoder, name: str, flows: _Flows, batches: Sequence[FlowBatch]) -> Tensor:
        losses = {}
        for side, (own, cross) in enumerate((("xx", "yx"), ("yy", "xy"))):
            batch, other = batches[side], batches[1 - side]
            # With skip paths, the decoders must not bend the translation away from its target.
            crossed = flows[name][cross].output.detach() if self.skip else flows[name][cross].output
            outputs = torch.cat([flows[name][own].output, crossed])
            has_source = torch.cat([batch.flow(batch.has[name], False), other.flow(other.has[name], True)])
            loss, counts = decoder.loss(outputs, batch.entities, side, has_source & batch.has[name])
            for flow in (own, cross):
                losses[flow] = batch.flow(loss, flow == cross), batch.flow(counts, flow == cross)
        return self._average(losses)

    def _post(self, flows: _Flows, batches: Sequence[FlowBatch]) -> Tensor:
        losses = {}
        for flow, (s, t) in FLOWS.items():
            source, target, cross = batches[s], batches[t], s != t
            both = {n: (source.flow(source.has[n], cross) & target.flow(target.has[n], cross))[:, None] for n in flows}
            rebuilt = self.fuse({name: flows[name][flow].output * both[name] for name in flows})
            with torch.no_grad():
                truth = self.fuse({name: target.flow(target.parts[name], cross) * both[name] for name in flows})
            counts, error = torch.cat(list(both.values()), dim=1).any(1), (rebuilt - truth).square().mean(1)
            if self.skip:
                error = error * counts.sum() / truth.square().mean(1).sum().clamp(min=1e-12)
                error = error + (_POST_CONTRAST * blockwise_contrastive_loss(rebuilt, truth) if cross else 0)
            losses[flow] = error, counts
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
