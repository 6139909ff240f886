"""The one exception that stands for a fault in what the user gave us."""


class InputError(ValueError):
    """Bad input. The message gives the file and line where there are any, the cause and the remedy.

    Args:
        message: the cause and the remedy.
        path, line: where it was found.
    """

    def __init__(self, message: str, path: object = None, line: int | None = None) -> None:
        place = f"{path}, line {line}" if line else path
        super().__init__(f"{place}: {message}" if path else message)
