"""XML as checked UTF-8."""

import re
from xml.parsers import expat

from geea_pyg.errors import InputError
from geea_pyg.io.files import MAX_NESTING, File, decode, read_bytes

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>")
# Programs often declare UTF-16 in a file that is not. One that is does not match these bytes.
_DECLARED = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["'](?!utf-16)([\w.-]+)""", re.IGNORECASE)
_XML = re.compile(r"\s*<([?!]|[A-Za-z_][\w.:-]*(\s|/>|>\s*<[\w.:-]+[\s/>]))")


def read_markup(path: File, encoding: str | None) -> str:
    """The text of a file that may be XML, in the encoding that it declares, and without that declaration.

    Args:
        path: The file.
        encoding: An encoding that overrides the declared one.
    """
    declared = _DECLARED.match(data := read_bytes(path))
    text, _ = decode(data, path, encoding or (declared[1].decode() if declared else None))
    return _DECLARATION.sub(lambda found: "<!---->" + "\n" * found[0].count("\n"), text)


def is_xml(text: str) -> bool:
    """Whether a text starts like XML, and not like Turtle.

    Args:
        text: What :func:`read_markup` gave.
    """
    return bool(_XML.match(text))


def check_xml(text: str, path: File) -> str:
    """The name of the root element. Refuses XML that is broken, nested too deeply, or blown up by its entities.

    Args:
        text: What :func:`read_markup` gave.
        path: The file.
    """
    parser, depth, root = expat.ParserCreate(), 0, ""

    def enter(name: str, _: object) -> None:
        nonlocal depth, root
        depth, root = depth + 1, root or name
        if depth > MAX_NESTING:
            raise InputError(f"nested more than {MAX_NESTING} deep; flatten it", path, parser.CurrentLineNumber)

    def leave(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        message = f"broken XML ({expat.ErrorString(error.code)}); fix it, or export the file again"
        raise InputError(message, path, error.lineno) from error
    return root.rpartition(":")[2]
