import pytest

from geea_pyg import ReadOptions
from geea_pyg.io import Reading, check_wishes, read_graph


class Read:
    """One graph as plain sets."""

    def __init__(self, source, **options):
        reading = Reading(ReadOptions(**options), side=0)
        self.tables = read_graph(source, reading)
        check_wishes([reading])
        self.ids = self.tables.entities["id"].to_list()
        self.triples, self.values = set(self.tables.triples.rows()), set(self.tables.attributes.rows())
        self.qualifiers = {(head, tail, key, value) for head, _, tail, _, key, value in self.tables.qualifiers.rows()}
        self.facts, self.notes = (self.ids, self.triples, self.values), "\n".join(reading.notes)


@pytest.fixture
def read(write):
    """Reads a path or data frame, or writes a file with the given content first."""
    return lambda source, content=None, **options: Read(
        source if content is None else write(source, content), **options
    )


@pytest.fixture
def folder(write):
    return lambda files: [write(f"folder/{name}", content) for name, content in files.items()][0].parent  # noqa: RUF015
