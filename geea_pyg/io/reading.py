"""The state of reading one graph: its options, its notes, and which of the user's names were found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from geea_pyg.errors import InputError
from geea_pyg.options import ReadOptions, TableKind

SIDES = ("left", "right")
_NAMED = {"id": "column", "ignore": "column or predicate", "only_type": "type", "relation_key": "edge attribute"}


@dataclass
class Reading:
    """What the readers of one graph share.

    Args:
        options: The user's overrides.
        notes: Gets what was found and decided.
        side: 0 for the left graph and 1 for the right; with any other, no option for one side applies.
    """

    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    side: int | None = None
    _found: set[tuple[str, str]] = field(default_factory=set, init=False)
    _offered: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict), init=False)

    @property
    def table(self) -> TableKind | None:
        """The kind of table that the user has asked for."""
        return (self.side in (0, 1) and getattr(self.options, f"{SIDES[self.side]}_table")) or self.options.table

    def _own(self, option: str) -> tuple[str, ...]:
        return getattr(self.options, f"{SIDES[self.side]}_{option}", ()) if self.side in (0, 1) else ()

    def wishes(self, option: str) -> tuple[str, ...]:
        """The names that the user gave, those for this side first. Types for this side replace those for both.

        Args:
            option: ``id``, ``ignore``, ``only_type`` or ``relation_key``.
        """
        shared = getattr(self.options, option) or ()
        if option == "only_type" and self._own(option):
            return self._own(option)
        return (*self._own(option), *([shared] if isinstance(shared, str) else shared))

    def select(self, option: str, names: Iterable[str], table: str = "") -> list[str]:
        """The names that an option means: in full or by their last part, in any case, perhaps as ``table.name``.

        Args:
            option: ``id``, ``ignore``, ``only_type`` or ``relation_key``.
            names: What there is to choose from. Not looked at unless the option is given.
            table: The table that they belong to.
        """
        if not (wishes := self.wishes(option)):
            return []
        spellings = {
            name: {text.casefold() for text in (name, name.strip("<>"), local_name(name), f"{table}.{name}")}
            for name in names
        }
        self._offered[option] |= dict.fromkeys(map(local_name, spellings))
        chosen = []
        for wish in wishes:
            forms = {wish.casefold(), *([local_name(wish).casefold()] if re.fullmatch(r"\w+:\w+", wish) else [])}
            for name in (name for name in spellings if forms & spellings[name]):
                self._found.add((option, wish))
                chosen.append(name)
        return chosen

    def skipped(self, place: str, lines: Sequence[int]) -> None:
        """Note the bad lines that were left out.

        Args:
            place: The file.
            lines: Their numbers.
        """
        if len(lines):
            self.notes.append(f"{place}: skipped {len(lines)} bad lines: {', '.join(map(str, lines[:20]))}")


def check_wishes(readings: Sequence[Reading]) -> None:
    """Refuse an option that names something which is not there, since it is probably misspelt.

    Args:
        readings: Those of all graphs, after reading.
    """
    for option, kind in _NAMED.items():
        for reading in readings:
            for wish in reading.wishes(option):
                is_own = wish in reading._own(option)
                among = [reading] if is_own else readings
                if not any((option, wish) in other._found for other in among):
                    flag = (f"{SIDES[reading.side or 0]}_{option}" if is_own else option).replace("_", "-")
                    known = list({name: None for other in among for name in other._offered[option]})
                    remedy = f"choose from {', '.join(known[:30])}" if known else "the files have none"
                    raise InputError(f"--{flag} {wish!r} matches no {kind}; {remedy}")


def local_name(name: str) -> str:
    """An IRI or a prefixed name without its namespace.

    Args:
        name: Any name. One with spaces is no IRI, and stays.
    """
    return name if " " in name or ":" not in name else re.split("[/#:]", name.strip("<>"))[-1] or name
