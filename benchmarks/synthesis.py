"""Entity synthesis on the GEEA paper's split: baselines, its Table 3, and the synthesis half of its Table 5.

    python benchmarks/synthesis.py [--data data/dbp15k/zh_en] [--seed-ratio 0.3] [--only GEEA]

The targets of 30% of the test links are hidden with all their information. The rest is aligned without names, with all
entities as candidates. Every row decodes the same fixed embeddings. Results are kept, so an interrupted table resumes.
"""

import argparse
import time
from functools import cached_property
from pathlib import Path

import torch
from measure import remembered

import geea_pyg
from geea_pyg.data import Candidates, synthesis_split
from geea_pyg.evaluation import (
    fact_metrics,
    frechet_distance,
    prior_reconstruction_error,
    reconstruction_error,
    sample_metrics,
)
from geea_pyg.nn import MutualVAE
from geea_pyg.nn.fusion import concat_fusion
from geea_pyg.nn.vae import Flow
from geea_pyg.ops.sparse import entries, largest, matrix
from geea_pyg.pipeline import hold_out, train_embeddings, train_synthesizer
from geea_pyg.synthesis import Generator
from geea_pyg.synthesis.carrier import Arcs
from geea_pyg.synthesis.generator import HEAD
from geea_pyg.training import PRESETS

SAMPLES = 1000
COLUMNS = [
    "recall@10",
    "precision@10",
    "triple recall@10",
    "triple precision",
    "key recall@10",
    "key precision",
    "key F1",
]
COLUMNS += ["PRE", "RE", "FID"]


class NoVAE(MutualVAE):
    """The embeddings go straight to the decoders."""

    def encode(self, x):
        return x, torch.zeros_like(x)

    def decode(self, z, flow="xx"):
        return z

    def forward(self, inputs):
        return {name: Flow(x, 0 * x, 0 * x) for name, x in inputs.items()}


def without(term):
    return {"loss_weights": HEAD["loss_weights"] | {term: 0}}


HEADS = {
    "GEEA": {},
    "Encoder + decoder": without("post"),
    "One VAE + decoder": without("post"),
    "Sub-VAEs + decoder (no post reconstruction)": without("post"),
    "No prediction matching": {},
    "No distribution matching": without("distribution"),
    "No prior reconstruction": without("prior"),
}


class Experiment:
    def __init__(self, args):
        self.args, world = args, geea_pyg.load_pair(args.data)
        (self.pair, self.split, rows), hidden = synthesis_split(
            world, world.split(args.seed_ratio, seed=args.seed), seed=args.seed
        )
        self.sources, self.target, full = hidden[0], Arcs(self.pair.right), Arcs(world.right)
        owner, arc, _ = entries(full.of_head[hidden[1].numpy()])
        owner, arc = (column[rows[1][full.tail[arc]] >= 0] for column in (owner, arc))
        # Relations and keys that only hidden entities had are numbered after the others, so they count as missed.
        relation, key = (
            renumbering(ids(self.pair.right), ids(world.right))
            for ids in (lambda g: g.relation_ids, lambda g: g["attribute"].ids)
        )
        directed = 2 * relation[full.relation[arc] // 2] + full.relation[arc] % 2
        self.neighbours = torch.stack([owner, rows[1][full.tail[arc]]])
        self.triples = torch.stack([owner, self.triple_label(directed, self.neighbours[1])])
        holder, held_key, _ = entries(full.keys[hidden[1].numpy()])
        self.keys = torch.stack([holder, key[held_key]])

    def triple_label(self, relation, neighbour):
        return relation * self.pair.sizes[1] + neighbour

    @cached_property
    def result(self):
        folder = (
            self.args.results.parent / "synthesis" / f"{self.args.data.name}-{self.args.seed_ratio}-{self.args.seed}"
        )
        if not folder.exists():
            geea_pyg.align(self.pair, split=self.split, names=False, seed=self.args.seed, device=self.args.device).save(
                folder
            )
        return geea_pyg.Alignment.load(folder)

    @cached_property
    def embeddings(self):
        torch.manual_seed(self.args.seed)
        return train_embeddings(self.pair, hold_out(self.result)[1])

    def score(self, neighbours, keys=None, triples=None):
        scores = {name: fact_metrics(neighbours, self.neighbours)[name] for name in ("recall@10", "precision@10")}
        for kind, predicted, truth in (("triple", triples, self.triples), ("key", keys, self.keys)):
            if predicted is not None:
                scores |= {
                    f"{kind} {name}".replace("f1", "F1"): x for name, x in fact_metrics(predicted, truth).items()
                }
        return scores

    def popular(self):
        """The number of keys is the one that gives this baseline its best F1."""

        def everyone(counts, k):
            top, n = torch.from_numpy(counts).topk(min(k, len(counts))), len(self.sources)
            return Candidates(
                torch.arange(n).repeat_interleave(len(top.values)), top.indices.repeat(n), top.values.repeat(n)
            )

        neighbours, frequency = everyone(self.target.degree, 10), self.target.keys.sum(axis=0)
        return max((self.score(neighbours, everyone(frequency, k)) for k in range(1, 41)), key=lambda s: s["key F1"])

    def mapped(self, through_alignment):
        links, weight = self.split.seeds, torch.ones(self.split.seeds.size(1))
        if through_alignment:
            links, weight = (
                torch.cat([links, self.result.scored.links], 1),
                torch.cat([weight, self.result.scored.score]),
            )
        carried = Arcs(self.pair.left).edges[self.sources.numpy()] @ matrix(*links, self.pair.sizes, weight)
        return self.score(Candidates(*entries(largest(carried, 50))))

    def generator(self, name):
        parts = self.embeddings
        torch.manual_seed(self.args.seed)
        if name == "No prediction matching":
            parts = PRESETS["relational"].build(self.pair, list(parts)).encode(torch.arange(sum(self.pair.sizes)))
        generator = Generator(
            self.pair, {"entity": concat_fusion(parts)} if name.startswith("One") else parts, HEADS[name]
        )
        if name.startswith("Encoder"):
            generator.head.vaes.update({modality: NoVAE(1) for modality in parts})
        return generator

    def learned(self, name):
        generator = self.generator(name)
        synthesizer, rows = train_synthesizer(self.result, generator), {}
        for mode in ("vae", "combined"):
            started = time.perf_counter()
            draft = synthesizer.complete(self.sources, 1, mode)
            seconds, found = time.perf_counter() - started, draft.neighbours
            triples = Candidates(found.left, self.triple_label(draft.relations, found.right), draft.triples)
            rows[mode] = self.score(found, draft.keys, triples) | {"seconds": seconds}
        with torch.no_grad():
            rows["vae"] |= self.errors(generator)
            if not name.startswith("Encoder"):
                real = concat_fusion(generator.embed(torch.arange(self.pair.sizes[1]), 1))
                drawn = generator.sample(5 * SAMPLES, 1, 1.0, torch.Generator().manual_seed(0))
                rows["vae"]["FID"] = frechet_distance(concat_fusion(drawn), real)
        return rows | {"samples": self.samples(synthesizer) if name == "GEEA" else {}}

    def errors(self, generator):
        parts, errors = generator.translate(self.sources, 1), []
        for feature, truth in (("graph", self.neighbours), ("attributes", self.keys)):
            if not generator.head.loss_weights["prior"]:
                break
            logits = generator.decode(parts, feature, 1)
            errors.append(prior_reconstruction_error(logits, truth[:, truth[1] < logits.size(1)]))
        held = hold_out(self.result)[0]
        rebuilt, true = concat_fusion(generator.translate(held[0], 1)), concat_fusion(generator.embed(held[1], 1))
        return {"RE": reconstruction_error(rebuilt, true)} | ({"PRE": sum(errors) / 2} if errors else {})

    def samples(self, synthesizer):
        """Fit is the cosine between a sample's keys and the keys of the real entities that adjoin its neighbours."""
        draft, target = synthesizer.sample(SAMPLES, 1), self.target
        neighbours, keys = draft.neighbours, draft.keys[draft.keys.score >= 0.5]
        made, real = matrix(*neighbours.links, (SAMPLES, len(target.degree))), target.edges
        as_sets = ([frozenset(row) for row in x.tolil().rows] for x in (made, real))
        peers = torch.nn.functional.normalize(torch.from_numpy((made @ target.onward @ target.keys).toarray()))
        own = torch.nn.functional.normalize(torch.from_numpy(matrix(*keys.links, peers.shape).toarray()))
        fits = {
            "fit": (own * peers).sum(1).mean().item(),
            "fit when shuffled": (own.roll(1, 0) * peers).sum(1).mean().item(),
        }
        return sample_metrics(*as_sets) | fits


def renumbering(kept, all_ids):
    place = {name: number for number, name in enumerate(kept)}
    return torch.tensor([place.get(name, len(kept) + number) for number, name in enumerate(all_ids)], dtype=torch.long)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data/dbp15k/zh_en"))
    parser.add_argument("--seed-ratio", type=float, default=0.3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu", help="of the alignment; synthesis runs on the CPU")
    parser.add_argument("--only", nargs="*", default=[""], help="train the rows that start with one of these")
    parser.add_argument("--results", type=Path, default=Path("runs/synthesis.jsonl"))
    args = parser.parse_args()
    experiment = Experiment(args)

    def result(name, function, *arguments):
        return remembered(args.results, [args.data.name, args.seed_ratio, args.seed, name], function, *arguments)

    def show(name, scores):
        print(f"| {name} |", " | ".join(f"{scores[c]:.3f}" if c in scores else "" for c in COLUMNS), "|", flush=True)

    print("| Method |", " | ".join(COLUMNS), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    show("Most popular", result("popular", experiment.popular))
    show("Mapped through the seeds", result("seeds", experiment.mapped, False))
    show("Mapped through the alignment", result("alignment", experiment.mapped, True))
    notes = []
    for name in (name for name in HEADS if name.startswith(tuple(args.only))):
        rows = result(name, experiment.learned, name)
        if name == "GEEA":
            show("**Combined (default)**", rows["combined"])
            notes.append(f"\n{len(experiment.sources)} entities in {rows['combined']['seconds']:.1f} s; samples:")
            notes += [f"{metric} {value:.3f}" for metric, value in rows["samples"].items()]
        show(name, rows["vae"])
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
