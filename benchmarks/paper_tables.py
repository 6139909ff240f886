"""The papers' tables as data: which cells each has, and the published Hits@1, Hits@10 and MRR.

Published figures are from Guo et al., "Revisit and Outstrip Entity Alignment: A Perspective of Generative Models".
"""

from typing import NamedTuple

from paper_cells import Cell

DBP15K = {language: f"dbp15k/{language}_en" for language in ("zh", "ja", "fr")}
ZH = {"zh": DBP15K["zh"]}
MMKG = {name: f"mmkg/{name}" for name in ("FBDB15K", "FBYG15K")}
OPENEA = {f"{name.replace('_', '-')} 100K": f"openea/{name}_100K_V1" for name in ("EN_FR", "EN_DE", "D_W", "D_Y")}


class Row(NamedTuple):
    """``published`` has the figures of each column, between bars. A row without a model has nothing else."""

    label: str
    model: str | None
    published: str = ""
    variant: str = ""
    images: bool | None = None
    metrics: tuple[str, ...] | None = None


class Table(NamedTuple):
    """Each column is a dataset with a share of seeds, or a fold."""

    columns: dict[str, tuple[str, float | int]]
    rows: list[Row]
    metrics: tuple[str, ...] = ("hits@1", "hits@10", "mrr")

    def cell(self, row, column, have_images):
        dataset, seeds = self.columns[column]
        images = have_images and "openea" not in dataset if row.images is None else row.images
        return Cell(dataset, row.model, seeds, row.variant, images)


def at(datasets, seeds):
    return {name: (dataset, seeds) for name, dataset in datasets.items()}


def sweep(dataset, ratios):
    return {f"{ratio:.0%}": (dataset, ratio) for ratio in ratios}


EVA = Row("EVA", "eva", ".680 .910 .762 | .673 .908 .757 | .683 .923 .767")
MSNEA = Row("MSNEA", "msnea", ".601 .830 .684 | .535 .775 .617 | .543 .801 .630")
MCLEA = Row("MCLEA", "mclea", ".715 .923 .788 | .715 .909 .785 | .711 .909 .782")
HEAD = Row("MCLEA + head", "mclea-geea", ".761 .946 .827 | .755 .953 .827 | .776 .962 .844")
OURS = Row("Relational (our default)", "relational")
PLAIN = [row._replace(published="") for row in (MCLEA, HEAD)]
RAGA = [
    Row("RAGA-l (local)", "raga", images=False),
    Row("RAGA (global)", "raga", images=False, metrics=("global",)),
]

TABLES = {
    "1": Table(
        at(DBP15K, 0.3),
        [
            Row("MuGNN", None, ".494 .844 .611 | .501 .857 .621 | .495 .870 .621"),
            Row("AliNet", None, ".539 .826 .628 | .549 .831 .645 | .552 .852 .657"),
            Row("decentRL", None, ".589 .819 .672 | .596 .819 .678 | .602 .842 .689"),
            Row("MTransE", "mtranse"),
            Row("GCN-Align", "gcn-align"),
            EVA,
            MSNEA,
            MCLEA,
            Row("NeoEA (MCLEA)", "mclea-neoea", ".723 .924 .796 | .721 .909 .789 | .717 .910 .787"),
            HEAD,
            HEAD._replace(label="GEEA, Table 6 settings", model="geea"),
            OURS,
        ],
    ),
    "2": Table(
        at(MMKG, 0.2),
        [
            EVA._replace(published=".199 .448 .283 | .153 .361 .224"),
            MSNEA._replace(published=".114 .296 .175 | .103 .249 .153"),
            MCLEA._replace(published=".295 .582 .393 | .254 .484 .332"),
            HEAD._replace(published=".343 .661 .450 | .298 .585 .393"),
            Row("GEEA-small", "geea-small", ".322 .602 .417 | .270 .513 .352"),
            Row("GEEA, Table 6 settings", "geea-fb", ".343 .661 .450 | .298 .585 .393"),
            OURS,
        ],
    ),
    "5": Table(
        at(ZH, 0.3),
        [
            HEAD._replace(label="All terms"),
            *(
                Row(variant.capitalize(), "mclea-geea", published, variant)
                for variant, published in {
                    "no prediction matching": ".045 .186 .095",
                    "no distribution matching": ".702 .932 .783",
                    "no prior reconstruction": ".746 .930 .813",
                    "no post reconstruction": ".750 .942 .819",
                }.items()
            ),
        ],
    ),
    "8": Table(
        at(DBP15K, 0.3),
        [
            EVA,
            Row("EVA + head", "eva-geea", ".715 .922 .794 | .707 .925 .791 | .727 .940 .817"),
            MSNEA,
            Row("MSNEA + head", "msnea-geea", ".643 .872 .732 | .559 .821 .671 | .586 .853 .672"),
            MCLEA,
            HEAD,
        ],
    ),
    "11": Table(
        at(DBP15K, 0.3),
        [
            *(row._replace(label=f"{row.label}, images", images=True) for row in (EVA, MSNEA, MCLEA, HEAD)),
            MCLEA._replace(published=".658 .915 .726 | .662 .904 .740 | .662 .902 .747", images=False),
            HEAD._replace(published=".709 .929 .782 | .708 .935 .784 | .717 .946 .796", images=False),
            Row("MCLEA + head with posterior matching (iterative)", "mclea-geea", variant="posterior", images=False),
            OURS._replace(images=False),
        ],
    ),
    "12": Table(
        at(OPENEA | {"D-W 15K": "openea/D_W_15K_V1"}, 1),
        [
            Row("SEA", "sea", ".225 .314 | .341 .421 | .291 .378 | .490 .578"),
            Row("NeoEA (SEA)", "sea-neoea", ".254 .345 | .364 .446 | .325 .416 | .569 .651"),
            Row("SEA + head", "sea-geea", ".269 .355 | .377 .459 | .349 .436 | .597 .685"),
        ],
        ("hits@1", "mrr"),
    ),
    "head": Table(
        sweep(DBP15K["zh"], (0.1, 0.3)),
        [
            *PLAIN,
            Row("The head's loss x 10", "mclea-geea", variant="head x 10"),
            Row("The head's loss x 100", "mclea-geea", variant="head x 100"),
            Row("Post reconstruction x 1,000", "mclea-geea", variant="post x 1000"),
            Row("In-batch negatives and a faster head", "mclea-geea", variant="in batch"),
            Row("A direction signal per flow", "mclea-geea", variant="directed"),
            Row("Cross flows on the refiner's links (iterative)", "mclea-geea", variant="cross flows on guesses"),
            Row("No head, ICL on the refiner's links (iterative)", "mclea", variant="all losses on guesses"),
            Row("MCLEA + head, then the refiner", "mclea-geea", variant="refined"),
            Row("The same, with x to y as a channel", "mclea-geea", variant="refined", metrics=("translated",)),
        ],
        ("hits@1",),
    ),
    "seed-ratio": Table(sweep(MMKG["FBDB15K"], (0.1, 0.2, 0.3, 0.5, 0.8)), [*PLAIN, OURS], ("hits@1",)),
    "convergence": Table(
        {"FBDB15K": (MMKG["FBDB15K"], 0.2)},
        [EVA._replace(published=""), MSNEA._replace(published=""), *PLAIN, OURS],
        ("best_epoch", "seconds_per_epoch", "parameters"),
    ),
    "raga": Table(
        at(DBP15K, 0.3),
        [
            Row("Init-Emb", "init-emb", images=False),
            Row("Without RGAT", "raga-no-rgat", images=False),
            Row("Without BNA", "raga-no-bna", images=False),
            RAGA[0],
            Row("Without the fine-grained matrix", "raga", images=False, metrics=("greedy",)),
            RAGA[1],
            Row("RAGA-l + head", "raga-geea", images=False),
            Row("RAGA + head", "raga-geea", images=False, metrics=("global",)),
        ],
    ),
    "raga-seed-ratio": Table(sweep(DBP15K["zh"], (0.1, 0.2, 0.3, 0.4, 0.5)), RAGA, ("hits@1",)),
}
