"""Kinds of parameter that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from geea_pyg.options import ReadOptions

Reading = Annotated[
    ReadOptions | None, Parameter(name="*", group="Reading files", negative_iterable=(), show_default=False)
]
Flag = Annotated[bool, Parameter(negative="")]
Files = Annotated[list[Path] | None, Parameter(negative="")]
Id = Annotated[str, Parameter(allow_leading_hyphen=True)]
