"""Arguments and messages. The library is reached through ``geea_pyg``, which imports torch on first use."""

import json as json_module
import os
import sys
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import geea_pyg
from geea_pyg.cli.inspect import inspect, print_counts
from geea_pyg.cli.parameters import Files, Flag, Id, Reading
from geea_pyg.cli.review import review
from geea_pyg.errors import InputError

app = App(
    name="geea",
    help="Align two knowledge graphs, and synthesise the entities that one lacks.",
    version=geea_pyg.__version__,
)
app.command(inspect)
app.command(review)


@app.command
def demo(*, entities: int = 2000, out: Path | None = None, seed: int = 0) -> None:
    """Align two generated graphs from 30% of their links, and explain one new link.

    Args:
        entities: Entities per graph.
        out: Also write the run folder here.
        seed: The random seed.
    """
    if out is not None:
        geea_pyg.io.check_output_folder(out)
    pair = geea_pyg.demo_pair(entities, seed=seed)
    print_counts(pair.counts())
    result = geea_pyg.align(pair, seed=seed)
    print(f"\n{result}")
    if result.links:
        print(f"\nThe evidence for the least certain link:\n{result.explain(result.links[-1].left)}")
    if out is not None:
        _save(result, out)


@app.command
def align(
    left: Path,
    right: Path | None = None,
    /,
    *,
    out: Path,
    links: Path | None = None,
    review: Files = None,
    model: str = "auto",
    self_training: Flag = False,
    checkpoint: Path | None = None,
    names: Files = None,
    images: Files = None,
    embed_names: Flag = False,
    text_model: str | None = None,
    no_names: Flag = False,
    no_attributes: Flag = False,
    min_precision: float = 0.95,
    cardinality: Literal["auto", "one-to-one", "many-to-one", "one-to-many", "many-to-many"] = "auto",
    seed: int = 0,
    device: str = "cpu",
    max_memory: float | None = None,
    seed_ratio: Annotated[float | None, Parameter(group="Benchmarks")] = None,
    fold: Annotated[int | None, Parameter(group="Benchmarks")] = None,
    protocol: Annotated[Literal["all", "test"], Parameter(group="Benchmarks")] = "all",
    options: Reading = None,
) -> None:
    """Find which entities are the same, and write the links to a new folder.

    Args:
        left: A graph as a file or a folder of files; alone, a benchmark folder.
        right: The other graph.
        out: The run folder to write. It must be new or empty.
        links: Known links: a table (left id, right id), owl:sameAs, SSSOM or Alignment RDF/XML.
        review: The review.tsv of an earlier run, with your yes or no in its first column. May be repeated.
        model: An encoder to train beside the matcher (relational, mclea, geea, raga...), or none.
        self_training: Let the encoder also learn from the matcher's confident links.
        checkpoint: A file in which training is saved as it goes, and from which it resumes.
        names: A file of names or name vectors by id. Give it twice for a left and a right file.
        images: A file of image vectors by id (npz, safetensors, JSON, pickle), likewise.
        embed_names: Compare names across languages with a multilingual text model. Needs the text extra.
        text_model: Another sentence-transformers model for that, by hub name or folder.
        no_names: Read nothing into names and ids.
        no_attributes: Do not use attributes, other than names.
        min_precision: Accept as many links as keep their expected precision at this.
        cardinality: With many-to-one, left entities may share a right one; auto does so if it finds duplicates.
        seed: The random seed.
        device: A torch device, such as cuda.
        max_memory: Refuse a run that is estimated to need more GB than this; by default, than the machine has.
        seed_ratio: The share of the links to use as seeds, 0.3 by default. The rest are test links.
        fold: Use this official split instead.
        protocol: Candidates are all entities that are no seeds, or only those of test links.
    """
    if seed_ratio is not None and fold is not None:
        raise InputError("give --seed-ratio or --fold, not both")
    if no_names and (names or embed_names or text_model):
        raise InputError("--no-names rules out --names, --embed-names and --text-model; give one or the other")
    geea_pyg.io.check_output_folder(out)
    under_torchrun = "TORCHELASTIC_RUN_ID" in os.environ
    if under_torchrun and device == "cuda":
        device = f"cuda:{os.environ['LOCAL_RANK']}"
    geea_pyg.ops.usable_device(device)
    embedder = geea_pyg.SentenceEmbedder(text_model, device) if embed_names or text_model else None
    pair = geea_pyg.load_pair(
        left, right, links, names=names, images=images, embedder=embedder, review=review, options=options
    )
    is_first = not under_torchrun or os.environ["RANK"] == "0"
    if is_first:
        print(*pair.notes, sep="\n", file=sys.stderr)
    split = None
    if seed_ratio is not None:
        split = pair.split(seed_ratio, seed=seed)
    elif fold is not None:
        split = pair.split(fold=fold)
    result = geea_pyg.align(
        pair,
        model=model,
        self_training=self_training,
        checkpoint=checkpoint,
        names=not no_names,
        attributes=not no_attributes,
        min_precision=min_precision,
        cardinality=cardinality,
        split=split,
        protocol=protocol,
        seed=seed,
        device=device,
        max_memory=max_memory,
        distributed=under_torchrun,
    )
    result.run["data"]["files"] = [(path or left).resolve().name for path in (left, right)]
    if is_first:
        print(result)
        _save(result, out)


@app.command
def export(folder: Path, file: Path, /, *, min_precision: float | None = None) -> None:
    """Write a run's links for other tools.

    Args:
        folder: A run folder.
        file: A new file. It ends in .xlsx (with labels), .nt (owl:sameAs), .sssom.tsv or .rdf (Alignment RDF/XML).
        min_precision: Cut at this expected precision instead of the run's own, without a new run.
    """
    run = geea_pyg.Run.open(folder)
    run.export(file, min_precision)
    print(f"Wrote {len(run.links_at(min_precision))} links to {file}.")


@app.command
def evaluate(folder: Path, /, *, gold: Path, json: Flag = False, options: Reading = None) -> None:
    """Score a run against true links. Links of the run's seeds are left out.

    Args:
        folder: A run folder.
        gold: True links, in any format that --links takes.
        json: Print JSON.
    """
    metrics = geea_pyg.Run.open(folder).evaluate(gold, options)
    if json:
        print(json_module.dumps(metrics))
        return
    unjudged = metrics.pop("unjudged")
    print(*(f"{name:<10} {value:.3f}" for name, value in metrics.items()), sep="\n")
    if unjudged:
        print(
            f"{unjudged} links could not be judged and are not in the precision: the gold knows neither of their ends."
        )


@app.command
def explain(folder: Path, left_id: Id, right_id: Id | None = None, /) -> None:
    """Show what speaks for and against a pair.

    Args:
        folder: A run folder.
        left_id: An entity of the left graph.
        right_id: An entity of the right graph; by default the likeliest partner.
    """
    try:
        print(geea_pyg.Run.open(folder).explain(left_id, right_id))
    except geea_pyg.run.NotStoredError:
        print(geea_pyg.Alignment.load(folder).explain(left_id, right_id))


@app.command
def upgrade(folder: Path, /, *, out: Path) -> None:
    """Write a run folder of an earlier format anew, with the same links, so that explain is quick.

    Args:
        folder: A run folder. It is left as it is.
        out: A new or empty folder.
    """
    geea_pyg.io.check_output_folder(out)
    _save(geea_pyg.Alignment.load(folder), out)


@app.command
def synthesize(
    folder: Path,
    /,
    *,
    id: Annotated[list[str] | None, Parameter(negative="", allow_leading_hyphen=True)] = None,
    into: Literal["left", "right"] | None = None,
    mode: Literal["combined", "vae"] = "combined",
    neighbours: int = 10,
    out: Path | None = None,
    sample: Annotated[int | None, Parameter(group="Sampling")] = None,
    temperature: Annotated[float, Parameter(group="Sampling")] = 1.0,
    seed: Annotated[int, Parameter(group="Sampling")] = 0,
) -> None:
    """Invent the counterparts that either graph lacks. The first use trains a model and keeps it in the run folder.

    Args:
        folder: A run folder.
        id: Carry over this entity; may be repeated. By default, all that likely have no counterpart.
        into: The graph that gets new entities. By default both do; with --id or --sample, the right one.
        mode: The M-VAE alone (vae), or combined with the entity's own triples.
        neighbours: How many neighbours to list for each entity.
        out: A new or empty folder. By default a new one inside the run folder.
        sample: Invent this many entities from noise instead.
        temperature: Higher gives less typical samples.
        seed: The random seed of the samples.
    """
    if sample is not None and id:
        raise InputError("give --sample or --id, not both")
    if out is None:
        names = (f"synthesized-{number}" if number > 1 else "synthesized" for number in count(1))
        out = next(folder / name for name in names if not (folder / name).exists())
    else:
        geea_pyg.io.check_output_folder(out)
    if sample is None:
        made = geea_pyg.synthesize(folder, id, into=into, mode=mode, neighbours=neighbours)
    else:
        made = geea_pyg.sample(
            folder, sample, into=into or "right", temperature=temperature, seed=seed, neighbours=neighbours
        )
    geea_pyg.io.save_or_keep(made.save, out)
    if out.resolve().parent == folder.resolve() and "questions/links" in geea_pyg.Run.open(folder).state:
        geea_pyg.report.write_report(folder)
    print(made.describe(2), made, f"Wrote {out}. These facts are invented; start with triples.tsv.", sep="\n")


def _save(result: "geea_pyg.Alignment", out: Path) -> None:
    geea_pyg.io.save_or_keep(result.save, out)
    print(f"Wrote {out}; start with report.html or links.tsv.")
