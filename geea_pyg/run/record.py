"""``run.json``, key by key."""

from typing import Any, Literal, NotRequired, TypedDict


class Settings(TypedDict):
    """The arguments of the run.

    Attributes:
        model: the encoder that was asked for.
        self_training: whether it also learned from confident links.
        names: whether names were used.
        attributes: whether the other attributes were.
        min_precision: the requested precision.
        cardinality: how many partners an entity may have, with ``auto`` settled.
        protocol: which entities were candidates.
        seed: the random seed.
        device: where it ran.
    """

    model: str
    self_training: bool
    names: bool
    attributes: bool
    min_precision: float
    cardinality: Literal["auto", "one-to-one", "many-to-one", "one-to-many", "many-to-many"]
    protocol: Literal["all", "test"]
    seed: int
    device: str


class Data(TypedDict):
    """What was read.

    Attributes:
        left: the numbers of entities, relation triples, relations, attribute triples and attributes.
        right: the same for the right graph.
        links: the number of seeds.
        notes: what the readers found and decided.
        files: what the left and the right graph were read from, if the command line gave them.
    """

    files: NotRequired[list[str]]
    left: dict[str, int]
    right: dict[str, int]
    links: int
    notes: list[str]


class Inputs(TypedDict):
    """The evidence beside the structure.

    Attributes:
        attribute_keys: whether it counted which attributes an entity has.
        channels: the names of the other channels that had something to say.
    """

    attribute_keys: bool
    channels: list[str]


class Seeds(TypedDict):
    """How the seeds were used.

    Attributes:
        total: their number.
        fitting: those held out to train the scorer; none if it taught itself.
        trial: those held out to calibrate it.
        trial_recovered: how many of the last ranked first.
    """

    total: int
    fitting: int
    trial: int
    trial_recovered: int


class Interval(TypedDict):
    """An estimate.

    Attributes:
        value: the estimate itself.
        low: the lower end of its 95% interval.
        high: the upper end.
    """

    value: float
    low: float
    high: float


class Audit(TypedDict):
    """The answers on a random sample of the accepted links.

    Attributes:
        answered: their number.
        right: how many were yes.
        precision: what follows from them alone.
    """

    answered: int
    right: int
    precision: Interval


class Estimates(TypedDict):
    """What may be claimed for the accepted links. Each is null where it may not, and a message says why.

    Attributes:
        precision: the share of them that is right.
        recall: the share of all links that they hold.
        dangling_share: for ``left`` and ``right``, the share of entities without a counterpart.
        audit: the random audit, once ten of its questions are answered.
    """

    precision: Interval | None
    recall: Interval | None
    dangling_share: dict[str, float] | None
    audit: Audit | None


class LookAlikes(TypedDict):
    """A pattern of conflict whose pairs are held back.

    Attributes:
        differences: how the two entities of each differ.
        pairs: their number.
        expected: how many true links may be expected to differ so.
        true_share: the factor on their probabilities.
    """

    differences: str
    pairs: int
    expected: float
    true_share: float


class Baseline(TypedDict):
    """What linking equal names would give.

    Attributes:
        links: the pairs whose name is equal, and that no other entity to link has.
        accepted: how many of them the run accepted.
    """

    links: int
    accepted: int


class Training(TypedDict):
    """The encoder.

    Attributes:
        model: its name.
        modalities: what it read.
        guessed_links: the confident links that it learned from beside the seeds.
        best_epoch: the one whose weights were used.
        history: per epoch, the loss, the seconds and any validation metrics.
    """

    model: str
    modalities: list[str]
    guessed_links: int
    best_epoch: int
    history: list[dict[str, float]]


class Record(TypedDict):
    """The content of ``run.json``, which also holds the folder's ``format``.

    Attributes:
        settings: the arguments of the run.
        versions: of this package and its main libraries.
        data: what was read.
        inputs: the evidence that was used.
        links: the number of accepted links.
        seeds: how the seeds were used.
        rounds: how many the matcher ran.
        estimates: precision and recall, where they can be estimated.
        look_alikes: the largest patterns of conflict that are held back.
        baseline: what equal names give; null without names.
        messages: what a reader should know, in words.
        metrics: on a benchmark's test links; else empty.
        curves: the points of the report's plots.
        processes: how many shared the work.
        timings: the seconds of each stage.
        estimated_memory_gb: the peak that was expected.
        training: the encoder, if one was trained.
    """

    settings: Settings
    versions: dict[str, str]
    data: Data
    inputs: Inputs
    links: int
    seeds: Seeds
    rounds: int
    estimates: Estimates
    look_alikes: list[LookAlikes]
    baseline: Baseline | None
    messages: list[str]
    metrics: dict[str, float]
    curves: dict[str, dict[str, Any]]
    processes: int
    timings: dict[str, float]
    estimated_memory_gb: float
    training: NotRequired[Training]
