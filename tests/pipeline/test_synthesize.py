import csv
import shutil

import networkx as nx
import pytest
import rdflib
import torch

from geea_pyg import InputError, align, demo_pair, load_pair, sample, synthesize
from geea_pyg.cli import main
from geea_pyg.data import synthesis_split, to_networkx
from geea_pyg.pipeline import synthesizing


@pytest.fixture(scope="module")
def world():
    return demo_pair(600, dangling=0, noise=0.1, triples_per_entity=5)


@pytest.fixture(scope="module")
def hiding(world):
    return synthesis_split(world, world.split())


@pytest.fixture(scope="module")
def truth(world, hiding):
    return {world.left["entity"].ids[x]: world.right["entity"].ids[y] for x, y in hiding[1].T.tolist()}


@pytest.fixture(scope="module")
def trained(hiding, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    align(hiding[0].pair, split=hiding[0].split, model="none").save(folder)
    return folder, synthesize(folder)


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    """A moved copy of the run folder, on which any more training is an error."""
    monkeypatch.delattr(synthesizing, "train")
    return shutil.copytree(trained[0], tmp_path / "run")


def judged(made, truth, world):
    """(probability, is the triple true, is the neighbour) for each proposed triple."""
    graph, rows = to_networkx(world.right), []
    facts = set(graph.edges(data="relation"))
    for entity in (entity for entity in made if entity.source in truth):
        for triple in entity.triples:
            head, tail = (truth[entity.source] if end == entity.id else end for end in (triple.head, triple.tail))
            near = graph.has_edge(head, tail) or graph.has_edge(tail, head)
            rows.append((triple.probability, (head, tail, triple.relation) in facts, near))
    return torch.tensor(rows)


def test_the_hidden_entities_come_back(trained, truth, world):
    made = trained[1]
    assert len({entity.source for entity in made} & truth.keys()) > 0.9 * len(truth) > 0.8 * len(made)
    rows = judged(made, truth, world)
    likely = rows[rows[:, 0] >= 0.5]
    assert len(likely) > 4 * len(truth)
    assert likely[:, 1].mean() > 0.8
    assert abs(rows[:, 0].mean() - rows[:, 1].mean()) < 0.08  # The rankers are fitted on fewer than 100 links here.
    graph = to_networkx(world.right)
    keys = [
        key in graph.nodes[truth[e.source]] for e in made if e.source in truth for key, p in e.attributes if p > 0.5
    ]
    assert sum(keys) > 0.85 * len(keys) > 1.3 * len(truth)


def test_the_vae_alone_beats_the_most_popular_neighbours(run, truth, world):
    made = synthesize(run, truth, mode="vae")
    graph = nx.Graph(to_networkx(world.right))
    popular = set(sorted(set(graph) - set(truth.values()), key=graph.degree)[-10:])
    assert judged(made, truth, world)[:, 2].sum() > 2 * sum(len(popular & set(graph[y])) for y in truth.values())
    assert not any("carried" in triple.provenance for entity in made for triple in entity.triples)


def test_both_directions_use_the_targets_vocabulary_and_cite_real_triples(run, hiding):
    pair = hiding[0].pair
    for into, target, source in (("left", *pair.graphs), ("right", *pair.graphs[::-1])):
        made = synthesize(run, source["entity"].ids[:20], into=into, neighbours=4)
        real = {f"carried from {h} --{r}--> {t}" for h, t, r in to_networkx(source).edges(data="relation")}
        triples = [triple for entity in made for triple in entity.triples]
        assert len(triples) == 80
        assert {triple.relation for triple in triples} <= set(target.relation_ids)
        assert {end for t in triples for end in (t.head, t.tail)} - set(target["entity"].ids) == {e.id for e in made}
        assert {entity.image for entity in made} <= set(target["entity"].ids[target["entity"].images_mask.numpy()])
        assert (
            sum(triple.provenance in real for triple in triples) == sum("carried" in t.provenance for t in triples) > 50
        )


def test_a_moved_run_gives_the_same_without_training(run, trained):
    assert list(synthesize(run)) == list(trained[1])


def test_samples_are_seeded_varied_and_coherent(run):
    state, made = torch.get_rng_state(), sample(run, 200)
    assert list(made) == list(sample(run, 200)) != list(sample(run, 200, seed=1))
    assert torch.get_rng_state().equal(state)

    def variety(entities):
        return len({frozenset(t.head if t.tail == e.id else t.tail for t in e.triples) for e in entities})

    assert variety(made) > 170 > 20 > variety(sample(run, 200, temperature=0))
    # Only people have a birth year, and only people take these relations as the head.
    born = torch.tensor([dict(entity.attributes).get("birthYear", 0) > 0.5 for entity in made])
    personal = ("birthPlace", "affiliation", "contact", "authorOf", "teaches")
    acts = torch.tensor([any(t.head == e.id and t.relation in personal for t in e.triples[:5]) for e in made])
    assert acts[born].float().mean() > acts[~born].float().mean() + 0.4


def test_the_command_writes_files_of_its_own_that_other_tools_read(run, capsys):
    before = {path.name: path.read_bytes() for path in run.iterdir()}
    assert main(["synthesize", str(run)]) == main(["synthesize", str(run), "--sample", "5"]) == 0
    assert "5 new entities" in capsys.readouterr().out
    after = {path.name: path.read_bytes() for path in run.iterdir() if path.is_file()}
    assert len(after.pop("report.html")) > len(before.pop("report.html"))  # It now shows the new entities.
    assert before == after
    assert len((run / "synthesized-2" / "entities.tsv").read_text().splitlines()) == 6
    with (run / "synthesized" / "triples.tsv").open(newline="") as file:
        likely = [
            r for r in csv.DictReader(file, delimiter="\t") if float(r["probability"]) >= 0.5 and r["graph"] == "right"
        ]
    facts, about = (rdflib.Graph().parse(run / "synthesized" / name) for name in ("right.nt", "right.provenance.nt"))
    assert sum(predicate.startswith("urn:geea:right:") for _, predicate, _ in facts) == len(likely)
    nodes = set(about.subjects(rdflib.URIRef("urn:geea:probability")))
    assert {
        tuple(about.value(node, rdflib.RDF[role]) for role in ("subject", "predicate", "object")) for node in nodes
    } == set(facts)


def test_awkward_ids_survive_and_new_ids_are_fresh(tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda n: f'http://x.example/a "{n}"\\\n<é>')
    odd = nx.relabel_nodes(graph, dict(zip(graph, ["urn:geea:new:right:a%20b"], strict=False)))
    left = nx.relabel_nodes(graph, {list(graph)[-1]: "a b"})
    result = align(load_pair(left, odd, list(zip(left, odd, strict=True))[:-1]), model="none")
    made = synthesize(result, "a b")
    assert made[0].id not in odd
    made.save(tmp_path)
    assert len(rdflib.Graph().parse(tmp_path / "right.nt")) > 3


def test_graphs_without_triples_get_attributes_only():
    graph = nx.Graph()
    graph.add_nodes_from((n, {"even" if n % 2 == 0 else "odd": "yes"}) for n in range(60))
    result = align(load_pair(graph, graph, [(n, n) for n in range(50)]))
    assert [(e.triples, e.attributes[0].key) for e in synthesize(result, [58, 59])] == [([], "even"), ([], "odd")]


@pytest.mark.parametrize(
    ("arguments", "damage", "message"),
    [
        ("--id L99999999", None, "unknown id: 'L99999999' is not in the left graph"),
        ("--sample 0", None, "give 1 to"),
        ("--sample 5 --temperature nan", None, "temperature"),
        ("", "synthesizer.safetensors", "delete this file"),
        ("", "state.safetensors", "run geea align again"),
    ],
)
def test_mistakes_say_what_to_do_and_write_nothing(run, arguments, damage, message, capsys):
    if damage:
        (run / damage).write_bytes((run / damage).read_bytes()[:1000])
    assert main(["synthesize", str(run), *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not [path for path in run.iterdir() if path.is_dir()]


def test_too_few_links_are_refused():
    with pytest.raises(InputError, match="needs 20; this run has"):
        sample(align(load_pair(nx.path_graph(5), nx.path_graph(5), [(0, 0)])), 1)
