"""Whole runs on RDF with synonyms, helper nodes, classes and shared IRIs."""

import random

import pytest

from geea_pyg import align, load_pair

PREFIXES = """@prefix a: <http://a.example/> . @prefix b: <http://b.example/> . @prefix both: <http://both.example/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
"""
rng = random.Random()


def word():
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))


@pytest.fixture(autouse=True)
def same_words():
    rng.seed(0)


@pytest.fixture
def link_turtle(write):
    def link(left, right, **options):
        files = (
            write(name, PREFIXES + " .\n".join(lines) + " .\n") for name, lines in (("a.ttl", left), ("b.ttl", right))
        )
        result = align(load_pair(*files), **options)
        return result, [tuple(end.rpartition("/")[2] for end in link[:2]) for link in result.links]

    return link


def named(count, extra=("", "")):
    names = [f"{word()} {word()}" for _ in range(count)]
    return [
        [f'{side}:e{n} rdfs:label "{name}"{more}' for n, name in enumerate(names)]
        for side, more in zip("ab", extra, strict=True)
    ]


@pytest.mark.parametrize("attributes", [True, False])
def test_synonyms_and_labels_on_helper_nodes_are_names(link_turtle, attributes):
    left, right = named(60, ("; a owl:Class",) * 2)
    for n in range(60, 100):
        name = f"{word()} {word()}"
        left.append(f'a:e{n} a owl:Class; rdfs:label "{name}"')
        right.append(f'b:e{n} a owl:Class; rdfs:label "{word()} {word()}"')
        if n < 80:
            right.append(f'b:e{n} skos:altLabel "{name}"')
        else:
            right += [f"b:e{n} obo:hasRelatedSynonym b:genid{n}", f'b:genid{n} rdfs:label "{name}"']
    result, links = link_turtle(left, right, attributes=attributes)
    assert [link for link in links if link[0] != link[1] or link[0] == "owl#Class"] == []
    assert all(sum((f"e{n}", f"e{n}") in links for n in range(start, start + 20)) >= 18 for start in (60, 80))
    assert [result.explain(f"http://a.example/e{n}").values_against for n in (60, 80)] == [[], []]
    assert not [row for row in result.candidates if "genid" in row.right or "owl#" in row.left]


def test_identical_iris_are_no_discoveries(link_turtle):
    left, right = named(60)
    shared = [f'both:s{n} rdfs:label "{word()} {word()}"' for n in range(20)]
    result, links = link_turtle(left + shared, right + shared)
    assert sorted(links) == sorted((f"e{n}", f"e{n}") for n in range(60))
    assert result.explain("http://both.example/s0").status == "same IRI"
    assert result.unmatched == []


def test_classes_are_learned_to_correspond_and_tell_one_name_apart(link_turtle):
    """Some names are a ship and a horse on both sides, and some a ship on the left and a horse on the right."""
    left, right, classes = [], [], (("Ship", "Vessel"), ("Horse", "Equine"), ("Rose", "Cultivar"))
    names = [f"{word()} {word()}" for _ in range(220)]
    names[151:190:2] = names[150:190:2]
    for n, name in enumerate(names):
        left.append(f'a:e{n} rdfs:label "{name}"; a a:{classes[n % 3][0]}')
        right.append(f'b:e{n} rdfs:label "{name}"; a b:{classes[(n + (n >= 190)) % 3][1]}')
    _, links = link_turtle(left, right)
    assert sum((f"e{n}", f"e{n}") in links for n in range(150, 190)) >= 36
    assert sum((f"e{n}", f"e{n}") in links for n in range(190, 220)) <= 2


def test_pairs_that_only_vouch_for_each_other_stay_doubtful(link_turtle):
    """Each lecture has its own course. The last 40 on each side are other ones, and share nothing but that shape."""
    sides = [], []
    for n in range(140):
        names = [f"{word()} {word()}" for _ in range(2)]
        for side, lines in zip("ab", sides, strict=True):
            names = names if n < 100 else [f"{names[0].split()[0]} {word()}", f"{word()} {word()}"]
            lines += [
                f'{side}:l{n} rdfs:label "{names[0]}"; {side}:in {side}:c{n}',
                f'{side}:c{n} rdfs:label "{names[1]}"',
            ]
    _, links = link_turtle(*sides)
    true = sum(x == y and int(x[1:]) < 100 for x, y in links)
    assert true >= 190
    assert len(links) - true <= 4
