"""The generative half of synthesis: a ``GEEAHead`` over fixed embeddings."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from geea_pyg.data import ENTITY, KGPair
from geea_pyg.nn import Encoder, GEEAHead, MutualVAE
from geea_pyg.nn.fusion import Parts, concat_fusion, unit
from geea_pyg.nn.targets import pair_targets
from geea_pyg.nn.vae import FLOWS
from geea_pyg.ops import spherical_kmeans

HEAD = {
    "posterior": False,  # The links are known by now, and the embeddings fixed.
    "hidden_channels": (256,),
    "latent_channels": 192,
    "decoder_channels": (256,),
    "directed": True,
    "batch_size": 512,
    "link_batch_size": 512,
    "in_batch": True,
    "flow_weights": {"xy": 1, "yx": 1},
    "loss_weights": {"post": 300},
}
_FLOW_OF = {sides: name for name, sides in FLOWS.items()}
_MOST_EXAMPLES, _MEMBERS_PER_CLUSTER = 20000, 100


class FixedEmbeddings(Encoder):
    """Embeddings that no longer learn. While it trains, the rows ``unseen`` count as absent."""

    unseen: Tensor

    def __init__(self, pair: KGPair, parts: Parts) -> None:
        super().__init__(pair, {name: part.size(1) for name, part in parts.items()})
        for name, part in parts.items():
            self.register_buffer(f"{name}_table", part.detach().half())
        self.register_buffer("unseen", pair.links.new_zeros(sum(pair.sizes), dtype=torch.bool), persistent=False)

    def encode(self, rows: Tensor) -> Parts:
        seen = ~(self.unseen[rows, None] & self.training)
        return {name: self.get_buffer(f"{name}_table")[rows].float() * seen for name in self.channels}

    def fuse(self, parts: Parts) -> Tensor:
        return concat_fusion(parts)


class Generator(Module):
    """Turns entities, or noise, into embeddings of the other graph, and those into its concrete features.

    Args:
        parts: each modality's embeddings, the left rows first.
        head: arguments of :class:`GEEAHead` that replace those in ``HEAD``.
    """

    def __init__(self, pair: KGPair, parts: Parts, head: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        encoder = FixedEmbeddings(pair, parts)
        features = [name for name in pair_targets(pair) if name != "names"]
        # A feature without a modality of its own, as when one graph lacks it, is decoded from the first.
        first = next(iter(parts))
        targets = {first: [name for name in features if name == first or name not in parts]}
        arguments: dict[str, Any] = HEAD | dict(head or {})
        self.head = GEEAHead(encoder, pair, encoder.channels, fusion=encoder.fuse, targets=targets, **arguments)
        self.graphs = pair.graphs

    @property
    def encoder(self) -> FixedEmbeddings:
        assert isinstance(self.head.model, FixedEmbeddings)
        return self.head.model

    def embed(self, entities: Tensor, side: int) -> Parts:
        return self.encoder.encode(entities + side * self.encoder.sizes[0])

    def translate(self, sources: Tensor, side: int) -> Parts:
        """What entities of the other graph would look like on ``side``."""
        return self.head.translate(self.embed(sources, 1 - side), _FLOW_OF[1 - side, side], mask=False)

    def decode(self, parts: Parts, feature: str, side: int) -> Tensor | None:
        """The logits of all labels, or the vector; None if that graph lacks the feature."""
        for name, part in parts.items():
            decoder: Any = dict(self.head.decoders.items()).get(f"{name}/{feature}")
            if decoder is not None and str(side) in decoder.outputs:
                return decoder(part, side)
        return None

    def nearest_images(self, parts: Parts, side: int) -> Tensor | None:
        """The entity whose image is closest to each decoded one."""
        wanted, store = self.decode(parts, "images", side), self.graphs[side][ENTITY]
        if wanted is None:
            return None
        cosine = wanted @ store.images.to(wanted).T / store.images.norm(dim=1)
        return cosine.where(store.get("images_mask", cosine.isfinite()), -math.inf).nan_to_num(-math.inf).argmax(1)

    def sample(self, count: int, side: int, temperature: float, random: torch.Generator) -> Parts:
        """New embeddings whose modalities belong together.

        Each VAE has a latent space of its own, so independent unit normals would pair one entity's neighbours with
        another's attributes. All latents are therefore drawn at once, from a mixture of Gaussians that is fitted to
        the real entities' latents.
        """
        real = self.embed(torch.randperm(self.encoder.sizes[side], generator=random)[:_MOST_EXAMPLES], side)
        vaes = {name: vae for name, vae in self.head.vaes.items() if isinstance(vae, MutualVAE)}
        latents = torch.cat([vae.encode(real[name])[0] for name, vae in vaes.items()], dim=1)
        directions = unit(latents - latents.mean(0))
        cluster = (directions @ spherical_kmeans(directions, len(latents) // _MEMBERS_PER_CLUSTER + 1, 4).T).argmax(1)
        chosen = cluster[torch.randint(len(cluster), (count,), generator=random)]
        z = latents.new_empty(count, latents.size(1))
        for number in chosen.unique():
            members, rows = latents[cluster == number], chosen == number
            # A random combination of the members' offsets has exactly the cluster's covariance.
            noise = torch.randn(int(rows.sum()), len(members), generator=random) * temperature / len(members) ** 0.5
            z[rows] = members.mean(0) + noise @ (members - members.mean(0))
        drawn = z.split([vae.latent_channels for vae in vaes.values()], dim=1)
        return {
            name: vae.decode(part, _FLOW_OF[side, side]) for (name, vae), part in zip(vaes.items(), drawn, strict=True)
        }
