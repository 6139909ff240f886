"""Whole runs on two shops: easy seeds, a short list, and what a run says about its links."""

import random

import polars as pl
import pytest

from geea_pyg import align, load_pair

rng = random.Random()


def word():
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))


@pytest.fixture(scope="module")
def shops():
    """Of 700 lamps in both, the first 300 have equal titles. The others share a model number and little else."""
    rng.seed(0)
    brands, fillers, rows = [word() for _ in range(25)], [word() for _ in range(60)], ([], [])
    for n in range(900):
        brand, model, series = rng.choice(brands), f"{word()[:2].upper()}{rng.randrange(1000, 9999)}", word()
        title = f"{brand} {series} lamp {model}"
        other = title if n < 300 else " ".join([brand, f"{model[:2]}-{model[2:]}", *rng.sample(fillers, 3), series])
        rows[0].extend([(n, title)] * (n < 800))
        rows[1].extend([(n, other)] * (not 700 <= n < 800))
    return [pl.DataFrame(own, ["id", "title"], orient="row") for own in rows]


@pytest.fixture(scope="module")
def unseeded(shops):
    return align(load_pair(*shops))


def right_links(result, first=0):
    return sum(link.left == link.right and int(link.left) >= first for link in result.links)


@pytest.mark.parametrize("count", [3, 300])
def test_easy_seeds_do_no_harm_and_claim_nothing(shops, unseeded, count):
    result = align(load_pair(*shops, [(str(n), str(n)) for n in range(count)]))
    assert right_links(result, 300) >= 0.98 * right_links(unseeded, 300) > 350
    assert right_links(result) >= 0.97 * len(result.links)
    assert result.run["estimates"]["precision"] is None
    assert ("the seeds are easier pairs" if count == 300 else "Too few seeds") in str(result)


def test_the_links_depend_neither_on_the_random_seed_nor_on_the_order(shops, unseeded):
    left, right = (table.with_columns(id=9999 - pl.col("id")).reverse() for table in shops)
    other = {(9999 - int(x), 9999 - int(y)) for x, y, _ in align(load_pair(left, right), seed=1).links}
    own = {(int(x), int(y)) for x, y, _ in unseeded.links}
    assert len(own & other) >= 0.95 * len(own | other) > 0


def test_a_short_list_against_a_large_source(shops):
    result = align(load_pair(shops[0][682:704], shops[1]))
    assert right_links(result) >= 16
    assert len(result.links) - right_links(result) <= 1


def test_explain_names_the_shared_model_number(shops, unseeded):
    assert shops[0]["title"][400][-4:] in unseeded.explain("400").values_for[0].detail


def test_every_accepted_link_has_a_reason_and_is_no_coin_flip(unseeded):
    explanations = unseeded.data.explain_rows(unseeded.data.accepted)
    assert len(explanations) > 600
    assert all(why.reasons()[0] and why.probability > 0.5 for why in explanations)
    assert unseeded.accepted.score.mean() >= unseeded.run["settings"]["min_precision"]


def test_the_summary_gives_what_equal_names_would(unseeded):
    assert "Equal names alone would give 300 links; 300 of them are accepted." in str(unseeded)


def test_a_run_without_any_link_is_saved_whole(shops, tmp_path):
    result = align(load_pair(shops[0][700:800], shops[1][700:]))
    result.save(tmp_path / "run")
    assert not result.links
    assert (tmp_path / "run" / "clusters.tsv").read_text().split() == ["cluster", "source", "id", "probability"]


def align_works(folder, count, triples_of):
    """Two catalogues of the same works in different orders. Work n also has the lines ``triples_of(n)``."""
    titles = [f"{word()} {word()} {word()}" for _ in range(count)]
    for side in "ab":
        lines = [f"@prefix : <http://{side}.example/> . @prefix o: <http://o.example/> ."]
        for n in rng.sample(range(count), count):
            lines += [f':w{n} o:title "{titles[n]}" ; o:year "{1800 + n}" .', *triples_of(n)]
        (folder / f"{side}.ttl").write_text("\n".join(lines))
    return align(load_pair(folder / "a.ttl", folder / "b.ttl"))


def test_nodes_with_only_a_class_are_not_taken_for_copies(tmp_path):
    rng.seed(1)
    result = align_works(
        tmp_path, 120, lambda n: [f":w{n} a o:Work .", *(f":e{n}x{k} a o:Step ; o:of{k} :w{n} ." for k in range(5))]
    )
    assert not any(result.matcher.chains[0].scorer.further_partners)
    assert sum(x.split("/")[-1] == y.split("/")[-1] for x, y, _ in result.links) == len(result.links) >= 120


def test_relations_with_one_iri_tell_apart_nodes_that_differ_only_in_their_role(tmp_path):
    rng.seed(2)
    result = align_works(tmp_path, 60, lambda n: [f":e{n}x{k} o:role{k} :w{n} ." for k in rng.sample(range(3), 3)])
    best = result.scored[result.scored.score > 0.5]
    left, right = (
        graph["entity"].ids[ends] for graph, ends in zip(result.pair.graphs, best.links.numpy(), strict=True)
    )
    assert sum(x.split("/")[-1] == y.split("/")[-1] for x, y in zip(left, right, strict=True)) == len(best) == 240
