"""What a field's comparison means: features for the scorer, and differences for telling look-alikes."""

from typing import Any

import torch
from torch import Tensor

from geea_pyg.matching.channels.base import Difference, Features
from geea_pyg.matching.channels.values.comparison import Compared
from geea_pyg.matching.channels.values.fields import Field
from geea_pyg.run import SIDES, Level

_FEW_WORDS = 4


def field_features(field: Field, found: Compared) -> Features:
    """For the rows of ``found``."""
    level, words = found.level, found.words
    replaced = (level == Level.REPLACED).float()
    if field.form == "prose":
        return Features({"alike": 3 * found.alike, "close": 3 * found.alike**3}, 0 * replaced)
    columns = {"agrees": (level <= Level.CLOSE).float(), "surprise": found.surprise / 3, "replaced": replaced}
    prior = -1.5 * replaced * (field.is_main and not field.is_changeable)
    if field.form in ("code", "date"):
        columns |= {"slip": (level == Level.SLIP).float(), "extends": (level == Level.EXTENDS).float()}
        prior += columns["extends"]
    if field.form in ("number", "date", "point"):
        prior += 0.5 * found.surprise * (level == Level.CLOSE)
    if field.form == "text":
        numbers_differ = (words["left numbers"] * words["right numbers"]).clamp(max=1)
        columns |= {
            "equal": (level == Level.EQUAL).float(),
            "unlike": 3 * (1 - found.alike),
            "close": 3 * found.alike**3,
            "least extra": 3 * torch.minimum(words["left extra"], words["right extra"]),
            "most extra": 3 * torch.maximum(words["left extra"], words["right extra"]),
            "extra number": (words["left numbers"] + words["right numbers"]).clamp(max=1),
            "numbers differ": numbers_differ,
            "codes conflict": words["codes conflict"],
            "shared code": 2 * words["shared code"],
        }
        prior += (2 * words["shared code"] - 1.5 * numbers_differ - 1.5 * words["codes conflict"]) * field.is_main
    return Features(columns, prior)


def field_differences(field: Field, label: str, found: Compared, count: int) -> list[Difference]:
    """For ``count`` pairs, of which ``found`` has some."""

    def spread(mask: Tensor) -> Tensor:
        return mask.new_zeros(count).index_copy_(0, found.pair, mask)

    level, differences = found.level, []

    def add(name: str, mask: Tensor, role: Any, *like: str) -> None:
        differences.append(Difference(label, name, spread(level != Level.MOVED), spread(mask), role, like))

    wording = [f"has more words on the {side}" for side in SIDES]
    if not field.is_changeable:
        add("differs", level == Level.REPLACED, "conflict", *wording)
    if field.form in ("code", "date"):
        add("differs in a digit", level == Level.SLIP, "typo" if field.is_changeable else "slip")
    if field.form != "text":
        return differences
    add("has a typo", level == Level.TYPO, "typo")
    partly = (level == Level.EXTENDS) | (level == Level.REWORDED)
    words, numbers = ([found.words[f"{side} {name}"] * partly for side in SIDES] for name in ("words", "numbers"))
    is_reworded, is_model = words[0] * words[1] > 0, partly & found.words["codes conflict"].bool()
    # A look-alike changes little. Many other words are another way to say it.
    extra = [own + numbered for own, numbered in zip(words, numbers, strict=True)]
    is_small = (extra[0] + extra[1] <= _FEW_WORDS) & (torch.minimum(*extra) > 0) & ((extra[0] - extra[1]).abs() <= 1)
    is_replaced = is_small & (numbers[0] * numbers[1] == 0) & (not field.is_changeable)
    add("has another word", is_replaced & ~is_model, "conflict", *wording)
    add("has another model number", is_model, "conflict")
    # In an address, another street is a move, and only another number is the flat next door.
    counts = ~is_model & ~is_replaced & ~(is_reworded & field.is_changeable)
    add("has another number", counts & (numbers[0] * numbers[1] > 0), "conflict", *wording)
    for side, name in enumerate(SIDES):
        add(
            f"has a number only on the {name}",
            counts & (numbers[side] > 0) & (numbers[1 - side] == 0),
            "conflict",
            wording[side],
        )
        add(wording[side], (words[side] > 0) & ~is_small, "wording")
    return differences
