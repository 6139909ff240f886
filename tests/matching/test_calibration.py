import pytest
import torch

from geea_pyg.data import Candidates, KGPair, Task
from geea_pyg.matching import MatcherConfig, assign_roles, select_links
from geea_pyg.matching.calibration import Calibration, Trial
from geea_pyg.matching.calibration.quality import harder_share, look_harder, quality_from_trial


def own_candidates(scores):
    rows = torch.arange(len(scores))
    return Candidates(rows, rows, torch.tensor(scores, dtype=torch.double))


@pytest.mark.parametrize(
    ("scores", "precision", "count"),
    [([0.6, 1, 0.9, 0.92], 0.93, 3), ([1] * 20 + [0.5, 0.51], 0.9, 21), ([1, 0.8, 0.8], 0.89, 1), ([0.9], 0.95, 0)],
)
def test_selection_keeps_the_mean_probability(scores, precision, count):
    assert select_links(own_candidates(scores), precision).score.tolist() == sorted(scores, reverse=True)[:count]


def simulated(dangling, degree, count=1500):
    """Every entity has one candidate: its counterpart, or if it dangles a lure that scores lower on the whole."""
    rows = torch.arange(len(degree))
    dangles = (rows >= count) & (torch.rand(len(rows)) < dangling)
    true_score, lure_score = (torch.randn(2, len(rows)).double() * 2 + torch.tensor([[5], [0]])).sigmoid()
    allowed = Candidates(rows, rows, lure_score.where(dangles, true_score))
    held, pools = rows[:count].repeat(2, 1), (rows[count:], rows[count:])
    alike = degree[:count].argsort()  # A seed's lure is of its own degree, as those in the pool are.
    trial = Trial(held, allowed, Candidates(alike, alike.roll(1), lure_score[:count]))
    degrees = [degree.float()] * 2
    model = Calibration.fit(trial, (0, 1), pools, degrees)
    return Trial(held, model(trial.allowed, degrees), model(trial.forbidden, degrees)), pools, model, dangles


@pytest.mark.parametrize("dangling", [0.1, 0.6])
def test_calibration_sees_the_dangling_entities_that_seeds_do_not_show(dangling):
    degree = torch.randint(1, 30, (12000,)).float()
    trial, pools, model, dangles = simulated(dangling, degree)
    assert [share.overall for share in model.dangling.values()] == pytest.approx([dangling, dangling], abs=0.03)
    assert (model.dangling[0].of(degree) - dangling).abs().max() < 0.05
    links = select_links(trial.allowed[pools[0]], 0.98)
    correct = (~dangles[links.left]).sum()
    assert correct / len(links) == pytest.approx(0.98, abs=0.012)
    precision, recall = quality_from_trial(trial, model, links, pools, [degree, degree])
    assert precision["low"] < correct / len(links) < precision["high"] < precision["low"] + 0.04
    assert recall["low"] < correct / (~dangles[pools[0]]).sum() < recall["high"]


def test_a_dangling_tail_casts_no_doubt_on_the_core():
    degree = torch.randint(1, 4, (24000,)) ** 3
    in_core = degree > 1
    trial, pools, model, dangles = simulated(torch.where(in_core, 0.1, 0.9), degree)
    assert model.dangling[0].of(degree.float())[in_core].mean() == pytest.approx(0.1, abs=0.04)
    assert model.dangling[0].of(degree.float())[~in_core].mean() == pytest.approx(0.9, abs=0.04)
    found = trial.allowed[pools[0]]
    for part in (found[in_core[found.left]], found[~in_core[found.left]]):
        likely = part[part.score > 0.5]
        assert likely.score.mean() == pytest.approx(1 - dangles[likely.left].double().mean().item(), abs=0.04)


def test_held_out_seeds_are_one_to_one_and_unseen_by_encoders(pair):
    seeds = torch.cat([torch.arange(100).repeat(2, 1), torch.tensor([[99], [100]])], 1)
    roles = assign_roles(Task.of(KGPair(*pair.graphs, seeds)), MatcherConfig(), trained_on=seeds[:, :80])
    assert sorted(torch.cat([roles.fitting, roles.calibration], 1)[0].tolist()) == list(range(80, 99))
    assert sorted(torch.cat([roles.fixed, roles.unseen], 1).T.tolist()) == seeds.T.tolist()


@pytest.mark.parametrize(("dangling", "is_doubted"), [(0.05, False), (0.7, True)])
def test_where_much_dangles_flawless_seeds_leave_room_for_wrong_matches_that_they_did_not_show(dangling, is_doubted):
    rows, count = torch.arange(4000), 300
    dangles, sure = rows >= 4000 - dangling * 3700, torch.tensor(0.9999).double()
    allowed, held = Candidates(rows, rows, sure.where(~dangles, 1e-4)), rows[:count].repeat(2, 1)
    trial, degrees = (
        Trial(held, allowed, Candidates(held[0], held[1].roll(1), (1 - sure).repeat(count))),
        [rows * 0.0] * 2,
    )
    model = Calibration.fit(trial, (0, 1), [rows[count:]] * 2, degrees)
    error = 1 - float(model(allowed, degrees).score[count])
    assert (error > 1 / count) == is_doubted
    assert error < 0.05


def test_seeds_that_are_easier_than_the_links_are_noticed():
    links, seeds = torch.rand(2, 500)
    assert look_harder(*harder_share(links, seeds[seeds > 0.6]))
    assert not look_harder(*harder_share(links, seeds))
    assert not look_harder(*harder_share(links, seeds[seeds < 0.4]))
