"""The dangling-entity detectors of Sun et al. (2021), for left entities, around any encoder."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Linear, ReLU, Sequential

from geea_pyg.data import KGPair
from geea_pyg.nn.encoders import Batch, Encoder
from geea_pyg.nn.fusion import Parts
from geea_pyg.ops import top_k


def marginal_ranking_loss(dangling: Tensor, nearest: Tensor, margin: float = 0.9) -> Tensor:
    """MR: the mean of ``[margin - |x - y|^2]+`` for dangling rows and their nearest targets.

    Args:
        dangling, nearest: ``[n, d]``, row by row.
        margin: the squared distance beyond which a pair is left alone.
    """
    return (margin - (dangling - nearest).square().sum(1)).relu().sum() / max(len(dangling), 1)


def background_ranking_loss(dangling: Tensor, background: Tensor) -> Tensor:
    """BR: the mean gap between each row's distance to its random targets ``[n, v, d]`` and the mean of those.

    Args:
        dangling: ``[n, d]``, embeddings of dangling entities.
        background: those of their random targets.
    """
    distance = torch.linalg.vector_norm(dangling.unsqueeze(1) - background, dim=2)
    return (distance - distance.mean(1, keepdim=True)).abs().sum() / max(distance.numel(), 1)


class DanglingAware(Encoder):
    """An encoder that also learns to keep known dangling entities away from the right graph.

    Afterwards :func:`nearest_distance` tells them apart. It works on unit-length joint embeddings.

    Args:
        model: the encoder to wrap.
        pair: the graphs that it embeds.
        dangling: left entities that are known to have no counterpart.
        targets: the right entities that are in no training link.
        method: ``mr`` pushes each from its nearest target; ``br`` makes it equally far from ten random ones.
        weight: of that loss beside the model's own.
        refresh: the epochs between searches for the nearest targets.
    """

    dangling: Tensor
    targets: Tensor

    def __init__(
        self,
        model: Encoder,
        pair: KGPair,
        dangling: Tensor,
        targets: Tensor,
        method: Literal["mr", "br"] = "mr",
        weight: float = 0.01,
        refresh: int = 10,
    ) -> None:
        if method not in ("mr", "br"):
            raise ValueError(f"method must be 'mr' or 'br', got {method!r}")
        super().__init__(pair, model.channels)
        self.model, self.method, self.weight, self.refresh = model, method, weight, refresh
        self.metric, self.needs_all_rows = model.metric, model.needs_all_rows
        self.register_buffer("dangling", dangling, persistent=False)
        self.register_buffer("targets", targets, persistent=False)
        self._nearest: Tensor | None = None

    def forward(self, n_id: tuple[Tensor, Tensor] | None = None) -> tuple[Parts, Parts]:
        return self.model(n_id)

    def fuse(self, parts: Parts) -> Tensor:
        return self.model.fuse(parts)

    def loss(self, batch: Batch) -> Tensor:
        if self.method == "br":
            drawn = torch.randint(len(self.targets), (10 * len(self.dangling),), device=self.targets.device)
            x, y = self._embed(self.targets[drawn])
            return self.model.loss(batch) + self.weight * background_ranking_loss(x, y.view(len(x), 10, x.size(1)))
        if self._nearest is None or batch.epoch % self.refresh == 0:
            with torch.no_grad():
                self._nearest = self.targets[top_k(*self._embed(self.targets), 1)[1][:, 0]]
        return self.model.loss(batch) + self.weight * marginal_ranking_loss(*self._embed(self._nearest))

    def _embed(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        left, right = (F.normalize(self.fuse(parts)) for parts in self((self.dangling, targets)))
        return left, right


def nearest_distance(sources: Tensor, targets: Tensor) -> Tensor:
    """One minus each source's highest cosine with a target: the dangling score of MR and BR.

    Args:
        sources, targets: the joint embeddings of left entities, and of the right ones that they could match.
    """
    return 1 - top_k(sources, targets, 1)[0][:, 0]


class NearestNeighbourClassifier(Sequential):
    """NNC: a small network that reads a source minus its nearest target, and gives the chance that it is dangling.

    Args:
        channels: the width of the embeddings.
        hidden_channels: of its one hidden layer.
    """

    def __init__(self, channels: int, hidden_channels: int = 64) -> None:
        super().__init__(Linear(channels, hidden_channels), ReLU(), Linear(hidden_channels, 1))

    @torch.no_grad()
    def predict(self, sources: Tensor, targets: Tensor) -> Tensor:
        """The chance that each source is dangling.

        Args:
            sources, targets: the joint embeddings of left entities, and of the right ones that they could match.
        """
        return self(_offsets(sources, targets))[:, 0].sigmoid()

    @torch.enable_grad()
    def fit(self, sources: Tensor, targets: Tensor, is_dangling: Tensor, steps: int = 200) -> None:
        """Class-weighted cross-entropy. The matchable sources should be of links that the embeddings have not seen.

        Args:
            sources, targets: the joint embeddings of left entities, and of the right ones that they could match.
            is_dangling: the truth for each source.
            steps: the number of updates.
        """
        offsets, truth = _offsets(sources.detach(), targets.detach()), is_dangling.float()
        balance = (1 - truth).sum() / truth.sum().clamp(min=1)
        optimizer = torch.optim.AdamW(self.parameters(), 3e-3, weight_decay=0.1)
        for _ in range(steps):
            optimizer.zero_grad()
            F.binary_cross_entropy_with_logits(self(offsets)[:, 0], truth, pos_weight=balance).backward()
            optimizer.step()


def _offsets(sources: Tensor, targets: Tensor) -> Tensor:
    return F.normalize(sources) - F.normalize(targets[top_k(sources, targets, 1)[1][:, 0]])
