"""Readable names for IRIs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

_HOST = re.compile(r"\w+://[^/]*/")


def local_names(ids: Iterable[object]) -> list[str]:
    """URIs without their namespace; other ids as they are.

    The namespace is the folder that all URIs of one host share, so ``.../resource/AC/DC`` gives ``AC/DC``.
    """
    names = [str(item) for item in ids]
    by_host: dict[str, dict[int, str]] = defaultdict(dict)
    for row, name in enumerate(names):
        uri = name.removeprefix("<").removesuffix(">")
        if host := _HOST.match(uri):
            by_host[host.group()][row] = uri
    for uris in by_host.values():
        start = os.path.commonprefix(list(uris.values())).rfind("/") + 1  # noqa: RUF071
        for row, uri in uris.items():
            names[row] = unquote(uri[start:].rpartition("#")[2]).replace("_", " ") or uri
    return names
