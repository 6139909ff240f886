"""What each piece of evidence added to some pairs' log-odds."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from geea_pyg.run.stored import Pairs


class Weights(NamedTuple):
    """The parts of the scorer's log-odds.

    Attributes:
        pairs: entity rows.
        pieces: a channel and a field each. The field is empty for the rest of a channel, and both for the start.
        log_odds: ``[pairs, pieces]``.
    """

    pairs: Pairs
    pieces: list[list[str]]
    log_odds: np.ndarray

    @classmethod
    def stored_in(cls, state: Mapping[str, Any]) -> Self:
        """Those of a run, which may be none.

        Args:
            state: the entries of ``state.safetensors``.
        """
        if "weights/links" not in state:
            return cls(Pairs.of(np.zeros((2, 0), np.int64)), [], np.zeros((0, 0), np.float16))
        return cls(Pairs.of(state["weights/links"]), state["weights/pieces"], np.asarray(state["weights/log_odds"]))

    def packed(self) -> dict[str, Any]:
        """The entries that :meth:`stored_in` reads."""
        links = np.stack([self.pairs.left, self.pairs.right])
        return {"weights/links": links, "weights/pieces": self.pieces, "weights/log_odds": self.log_odds}
