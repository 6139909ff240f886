"""What a field's comparison means: features for the scorer, and differences for telling look-alikes."""

from typing import Any

import torch
from torch import Tensor

from geea_pyg.matching.channels.base import Difference, Features
from geea_pyg.matching.channels.values.comparison import Compared
from geea_pyg.matching.channels.values.fields import Field
from geea_pyg.run import SIDES, Level


def field_features(field: Field, found: Compared) -> Features:
    """For the rows of ``found``."""
    level, words = found.level, found.words
    replaced = (level == Level.REPLACED).float()
    if field.form == "prose":
        return Features({"alike": 3 * found.alike, "close": 3 * found.alike**3}, 0 * replaced)
    columns = {"agrees": (level <= Level.CLOSE).float(), "surprise": found.surprise / 3, "replaced": replaced}
    prior = -1.5 * replaced * (field.is_main and not field.is_changeable)
    if field.form in ("code", "date"):
        columns["slip"] = (level == Level.SLIP).float()
    if field.form in ("number", "date", "point"):
        prior += 0.5 * found.surprise * (level == Level.CLOSE)
    if field.form == "text":
        numbers_differ = words["left numbers"] * words["right numbers"]
        columns |= {
            "equal": (level == Level.EQUAL).float(),
            "unlike": 3 * (1 - found.alike),
            "close": 3 * found.alike**3,
            "least extra": 3 * torch.minimum(words["left extra"], words["right extra"]),
            "most extra": 3 * torch.maximum(words["left extra"], words["right extra"]),
            "extra number": torch.maximum(words["left numbers"], words["right numbers"]),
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

    if not field.is_changeable:
        add("differs", level == Level.REPLACED, "conflict", *(f"has other words on the {side}" for side in SIDES))
    if field.form in ("code", "date"):
        add("differs in a digit", level == Level.SLIP, "typo" if field.is_changeable else "slip")
    if field.form == "text":
        add("has a typo", level == Level.TYPO, "typo")
        partly = (level == Level.EXTENDS) | (level == Level.REWORDED)
        if field.is_changeable:
            # Another street is a move, and only another number is the flat next door.
            partly &= ~(found.words["left words"] * found.words["right words"]).bool()
        is_model = partly & found.words["codes conflict"].bool()
        add("has another model number", is_model, "conflict")
        partly &= ~is_model
        for side in SIDES:
            numbers, words = (partly & (found.words[f"{side} {name}"] > 0) for name in ("numbers", "words"))
            wording = f"has other words on the {side}"
            add(f"has another number on the {side}", numbers, "conflict", wording)
            add(wording, words & ~numbers, "typo" if field.is_changeable else "wording")
    return differences
