"""Where each benchmark is published."""

from typing import NamedTuple


class Archive(NamedTuple):
    """A zip file.

    Args:
        page: Where a person finds it.
        url: Where a program does.
        known_hash: Its hash as ``algorithm:digits``, if one is published.
    """

    page: str
    url: str
    known_hash: str | None = None


class Counts(NamedTuple):
    """The size of a whole copy; None where published copies differ.

    Args:
        left: The left graph's entities.
        right: The right graph's entities.
        links: The gold links.
    """

    left: int | None
    right: int | None
    links: int


class Dataset(NamedTuple):
    """A named benchmark.

    Args:
        archive: Where it is published.
        folders: Glob patterns for its folder, the best first.
        counts: Its size.
    """

    archive: Archive
    folders: tuple[str, ...]
    counts: Counts


def _github(repository: str, commit: str) -> Archive:
    return Archive(f"https://github.com/{repository}", f"https://github.com/{repository}/archive/{commit}.zip")


_MCLEA = _github("lzxlin/MCLEA", "6946d433a8bab2a1a7d8c88af046d74efa72f7b0")
_LIGHTEA = _github("MaoXinn/LightEA", "dd8e2a3")
_MMKG = _github("mniepert/mmkb", "dc1c89c")
# figshare.com/ndownloader answers programs with an empty page, and this host does not.
_FIGSHARE = "https://ndownloader.figshare.com"
_OPENEA_PAGE = "https://figshare.com/articles/dataset/OpenEA_dataset_v1_1/19258760"
_OPENEA_1_1 = Archive(f"{_OPENEA_PAGE}/2", f"{_FIGSHARE}/articles/19258760/versions/2")
# This release replaces the names in URIs by numbers.
_OPENEA_2_0 = Archive(
    f"{_OPENEA_PAGE}/3",
    f"{_FIGSHARE}/files/34234391",
    "sha512:c1589f185f86e05c497de147b4d6c243c66775cb4b50c6b41ecc71b36cfafb4c"
    "9f86fbee94e1e78a7ee056dd69df1ce3fc210ae07dc64955ad2bfda7450545ef",
)
_DBP2 = Archive("https://doi.org/10.6084/m9.figshare.14872080", f"{_FIGSHARE}/articles/14872080/versions/1")

_OPENEA_PAIRS = {
    f"{graphs}_{size}K_{density}": Counts(1000 * size, 1000 * size, 1000 * size)
    for graphs in ("EN_FR", "EN_DE", "D_W", "D_Y")
    for size in (15, 100)
    for density in ("V1", "V2")
}
_DBP15K = {"zh_en": (19388, 19572), "ja_en": (19814, 19780), "fr_en": (19661, 19993)}
_DBP2_PAIRS = {"zh_en": (84996, 118996, 33183), "ja_en": (100860, 139304, 39770), "fr_en": (221327, 278411, 123952)}

DATASETS = {
    **{f"dbp15k/{name}": Dataset(_MCLEA, (name,), Counts(*sizes, 15000)) for name, sizes in _DBP15K.items()},
    "mmkg/FBDB15K": Dataset(_MMKG, ("FBDB15K/norm", "FBDB15K", "DB15K"), Counts(14951, None, 12846)),
    "mmkg/FBYG15K": Dataset(_MMKG, ("FBYG15K/norm", "FBYG15K", "YAGO15K"), Counts(14951, None, 11199)),
    **{f"openea/{name}": Dataset(_OPENEA_2_0, (name,), counts) for name, counts in _OPENEA_PAIRS.items()},
    **{f"openea-v1.1/{name}": Dataset(_OPENEA_1_1, (name,), counts) for name, counts in _OPENEA_PAIRS.items()},
    **{
        f"srprs/{name}": Dataset(_LIGHTEA, (f"SRPRS_{name}",), Counts(15000, 15000, 15000))
        for name in ("fr_en", "de_en")
    },
    **{f"dbp2/{name}": Dataset(_DBP2, (name,), Counts(*counts)) for name, counts in _DBP2_PAIRS.items()},
}
