"""Answers, re-scoring, weights and the cut, without a browser."""

import json
import uuid
from dataclasses import replace

import numpy as np
import pytest
import torch

from geea_pyg import Alignment, InputError, Run, align, demo_pair
from geea_pyg.cli import main
from geea_pyg.data import Candidates
from geea_pyg.matching import select_links
from geea_pyg.matching.attribution import attribute
from geea_pyg.matching.evidence import EvidenceTable
from geea_pyg.matching.executor import seeded
from geea_pyg.pipeline import Rescoring
from geea_pyg.report.records import Records
from geea_pyg.report.review import Review
from geea_pyg.report.search import Search
from geea_pyg.report.synthesized import read_synthesized
from geea_pyg.run.threshold import count_at


def no_matcher():
    raise InputError("this matcher is not fitted")


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """A run on two tables whose ids are UUIDs, and that have no column called name."""
    folder, rng = tmp_path_factory.mktemp("people"), np.random.default_rng(0)

    def word():
        return "".join(rng.choice(list("abdeiklmnorstu"), 7)).title()

    rows = [("Zoë", "O'Brien-Ström", "KX-TG 630"), *((word(), word(), f"{word()} {n}") for n in range(60))]
    for name, own in (("staff.csv", rows), ("payroll.csv", rows[:50])):
        lines = (",".join([str(uuid.UUID(bytes=rng.bytes(16))), *row]) for row in own)
        (folder / name).write_text("\n".join(["id,given_name,surname,desk", *lines]), "utf-8")
    assert main(["align", str(folder / "staff.csv"), str(folder / "payroll.csv"), "--out", str(folder / "run")]) == 0
    return folder / "run"


def test_the_sides_are_named_by_their_files_and_entities_by_their_titles(people):
    assert json.loads((people / "run.json").read_bytes())["data"]["files"] == ["staff.csv", "payroll.csv"]
    records = Records(Run.open(people))
    search, titles = Search(records), records.entities["title"]
    for query in ("zoe obrienstrom", "kxtg630", "Ström KX.TG", "O\N{RIGHT SINGLE QUOTATION MARK}Brien"):
        assert titles.gather(search(query)).to_list() == ["Zoë O'Brien-Ström"] * 2
    assert len(search("strömkx")) == 0, "a match ran from one value into the next"


def test_the_cut_is_the_one_that_a_run_would_make():
    p = torch.tensor([1, 1, 0.99, 0.9, 0.9, 0.9, 0.7, 0.6], dtype=torch.double)
    pairs = Candidates(torch.arange(8), torch.arange(8), p)
    precisions = np.array([0, 0.8, 0.88, 0.93, 0.95, 0.97, 0.999, 1])
    assert count_at(p.numpy(), precisions).tolist() == [len(select_links(pairs, x)) for x in precisions]
    assert count_at(p.numpy()[:0], 0.9) == 0


def test_export_cuts_as_a_new_run_would(tmp_path, capsys):
    pair, precisions = demo_pair(150, seed=1), (0.5, 0.999)
    loose, strict = (align(pair, names=False, min_precision=x, progress=False) for x in precisions)
    assert len(loose.links) > len(strict.links) > 0
    assert loose.data.links_at(0.999).equals(strict.data.table("links"))
    strict.save(saved := tmp_path / "run")
    loose.export(tmp_path / "wanted.nt")
    assert main(["export", str(saved), str(tmp_path / "got.nt"), "--min-precision=0.5"]) == 0
    assert sorted((tmp_path / "got.nt").read_text().splitlines()) == sorted(
        (tmp_path / "wanted.nt").read_text().splitlines()
    )
    assert main(["export", str(saved), str(tmp_path / "links.nt"), "--min-precision=95"]) == 2
    assert "between 0 and 1" in capsys.readouterr().err


@pytest.mark.parametrize("which", ["saved", "people"])
def test_the_weights_add_up_to_what_the_fitted_scorers_say(request, which):
    loaded = Alignment.load(request.getfixturevalue(which))
    matcher, pairs = loaded.matcher, loaded.scored.sorted()
    beliefs = Candidates.of(loaded.pair.links, 50.0) + loaded.accepted.with_score(
        torch.full([len(loaded.accepted)], 3.0)
    )
    before = torch.get_rng_state()
    parts = attribute(matcher, loaded.task, pairs, beliefs)
    assert torch.equal(before, torch.get_rng_state())
    for channel in (channels := matcher.bound(loaded.task)).values():
        with seeded(matcher.config.seed, pairs.left.device):
            channel.observe(beliefs)
    own = pairs.among(loaded.accepted.links) * torch.tensor(3.0).sigmoid()
    with torch.no_grad():
        evidence = EvidenceTable(channels, matcher.config.base_log_odds)(pairs.with_score(own))
        corrections = torch.stack([chain.scorer.correction(evidence.features) for chain in matcher.chains])
    assert len([field for _, field in parts if field]) > 0
    torch.testing.assert_close(sum(parts.values()), evidence.prior + corrections.mean(0), atol=1e-3, rtol=0)


def test_rescoring_is_the_matchers_prediction_and_forgets_what_is_taken_back(saved, run):
    rescoring, (asked, _), fresh = Rescoring(saved), run.questions, Alignment.load(saved)
    rescoring.rescore(asked.only(slice(1, 2)), asked.only(slice(0, 1)))
    new, _ = rescoring.rescore(asked.only(slice(0, 1)), run.accepted.only(slice(0, 1)))
    yes, no = (torch.tensor([[x.left[0]], [x.right[0]]]) for x in (asked, run.accepted))
    wanted = fresh.matcher.predict(replace(fresh.task, confirmed=yes, different=no)).links
    assert np.array_equal(new.accepted[:2], wanted.links)
    np.testing.assert_allclose(new.accepted.score, wanted.score, atol=1e-5)
    assert run.accepted.among(new.accepted)[:2].tolist() == [False, True]


def test_every_fifth_question_is_an_audit_although_the_queue_is_renewed(folder):
    review, reasons = Review(folder, lambda: Rescoring(folder)), []
    for _ in range(5):
        left, right, reason = review.questions()[0]
        review.answer((left, right), "no")
        review.wait()
        reasons.append(reason)
    assert [reason == "audit" for reason in reasons] == [False] * 4 + [True]


def test_answers_are_kept_where_the_matcher_fails_and_undo_restores_the_earlier_one(folder):
    review = Review(folder, no_matcher)
    pair = tuple(review.questions()[0][:2])
    review.answer(pair, "yes")
    assert review.progress()["problem"] == "this matcher is not fitted"
    with pytest.raises(InputError, match="another partner"):
        review.answer((pair[0], int(review.standing.lists["sure"][-1, 1])), "yes")
    review.answer(pair, "no")
    assert review.undo() == pair
    assert Review(folder, no_matcher).marks == {pair: "yes"}


def test_two_reviews_of_one_run_do_not_overwrite_each_other(folder):
    first, second = Review(folder, no_matcher), Review(folder, no_matcher)
    pairs = [tuple(question[:2]) for question in first.questions()[:2]]
    first.answer(pairs[0], "no")
    with pytest.raises(InputError, match="another program"):
        second.answer(pairs[1], "no")
    assert Review(folder, no_matcher).marks == {pairs[0]: "no"}


@pytest.mark.parametrize("text", ["answer\tleft\tright\nyes\tnobody\tnothing\n", "my own notes\n"])
def test_a_foreign_answers_file_is_refused_and_left_alone(folder, text, capsys):
    (folder / "answers.tsv").write_text(text)
    assert main(["review", str(folder), "--no-browser"]) == 2
    assert "answers.tsv" in capsys.readouterr().err
    assert (folder / "answers.tsv").read_text() == text


def test_synthesised_entities_outside_the_run_are_not_shown(folder, run):
    assert len(read_synthesized(folder, run)[0]) == 1
    (folder / "synthesized").symlink_to((folder / "synthesized").rename(folder.parent / "elsewhere"))
    assert len(read_synthesized(folder, run)[0]) == 0
