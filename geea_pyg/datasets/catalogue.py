"""Where each benchmark is published."""

from typing import NamedTuple


class Archive(NamedTuple):
    """A zip file. ``page`` is where a person finds it."""

    page: str
    url: str
    known_hash: str | None = None


class Dataset(NamedTuple):
    """A benchmark is the folder that matches the first of the glob patterns ``folders`` that any does."""

    archive: Archive
    folders: tuple[str, ...]


def _github(repository: str, commit: str) -> Archive:
    return Archive(f"https://github.com/{repository}", f"https://github.com/{repository}/archive/{commit}.zip")


_MCLEA = _github("lzxlin/MCLEA", "6946d433a8bab2a1a7d8c88af046d74efa72f7b0")
_LIGHTEA = _github("MaoXinn/LightEA", "dd8e2a3")
_MMKG = _github("mniepert/mmkb", "dc1c89c")
_OPENEA = Archive(
    "https://figshare.com/articles/dataset/OpenEA_dataset_v1_1/19258760",
    "https://figshare.com/ndownloader/files/34234391",
    "sha512:c1589f185f86e05c497de147b4d6c243c66775cb4b50c6b41ecc71b36cfafb4c"
    "9f86fbee94e1e78a7ee056dd69df1ce3fc210ae07dc64955ad2bfda7450545ef",
)
_DBP2 = Archive(
    "https://doi.org/10.6084/m9.figshare.14872080", "https://figshare.com/ndownloader/articles/14872080/versions/1"
)

_OPENEA_PAIRS = [
    f"{graphs}_{size}_{density}"
    for graphs in ("EN_FR", "EN_DE", "D_W", "D_Y")
    for size in ("15K", "100K")
    for density in ("V1", "V2")
]

DATASETS = {
    **{f"dbp15k/{name}": Dataset(_MCLEA, (name,)) for name in ("zh_en", "ja_en", "fr_en")},
    "mmkg/FBDB15K": Dataset(_MMKG, ("FBDB15K/norm", "FBDB15K", "DB15K")),
    "mmkg/FBYG15K": Dataset(_MMKG, ("FBYG15K/norm", "FBYG15K", "YAGO15K")),
    **{f"openea/{name}": Dataset(_OPENEA, (name,)) for name in _OPENEA_PAIRS},
    **{f"srprs/{name}": Dataset(_LIGHTEA, (f"SRPRS_{name}",)) for name in ("fr_en", "de_en")},
    **{f"dbp2/{name}": Dataset(_DBP2, (name,)) for name in ("zh_en", "ja_en", "fr_en")},
}
