"""Moving a run's cut without running it again."""

import numpy as np

from geea_pyg.errors import InputError


def count_at(probability: np.ndarray, min_precision: float | np.ndarray) -> np.ndarray:
    """How many of the likeliest pairs keep their mean probability at a precision. Ties are taken or left together.

    Args:
        probability: of each pair, in falling order.
        min_precision: one precision or several.
    """
    wanted = np.asarray(min_precision)
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise InputError(f"the minimum precision must lie between 0 and 1, got {min_precision}")
    mean = np.minimum.accumulate(probability.cumsum(dtype=np.float64) / np.arange(1, len(probability) + 1))
    first_left_out = np.append(probability, -1)[np.searchsorted(-mean, -wanted, side="right")]
    return np.searchsorted(-probability, -first_left_out)
