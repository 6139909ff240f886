import torch
import torch.nn.functional as F
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from geea_pyg import MutualVAE
from geea_pyg.nn.decoders import LabelOutput
from geea_pyg.nn.targets import LabelTarget


def test_flows_share_weights_and_kl_matches_torch():
    vae, x = MutualVAE(6).eval(), torch.randn(5, 6)
    flows = vae({"xx": x, "xy": x[:2], "yx": x[:0]})
    assert_close(flows["xy"].output, flows["xx"].output[:2])
    posterior = Normal(flows["xx"].mean, (flows["xx"].log_var / 2).exp())
    assert_close(flows["xx"].kl(), kl_divergence(posterior, Normal(0, 1)).mean(1))


def test_training_noise_is_standard_normal():
    vae = MutualVAE(4, latent_channels=4)
    vae.decoder = torch.nn.Identity()
    flow = vae({"xx": torch.randn(5000, 4)})["xx"]
    noise = (flow.output - flow.mean) / (flow.log_var / 2).exp()
    moments = torch.stack([(noise**power).mean() for power in (1, 2, 4)])
    assert_close(moments, torch.tensor([0.0, 1, 3]), atol=0.04, rtol=0.05)


def label_case(negatives):
    truth = torch.rand(8, 30) < 0.2
    entity, label = truth.nonzero().T.repeat(1, 2)
    output = LabelOutput(5, LabelTarget(entity, label, 8, 30), negatives)
    hidden, entities = torch.randn(4, 5, requires_grad=True), torch.tensor([7, 0, 3, 0])
    dense = F.binary_cross_entropy_with_logits(output(hidden), truth[entities].float(), reduction="none")
    return output, hidden, entities, dense.sum(1) / (truth.sum() / 8)


def test_with_all_labels_drawn_the_loss_is_dense_cross_entropy():
    output, hidden, entities, dense = label_case(negatives=30)
    loss, inputs = output.loss(hidden, entities), [hidden, *output.parameters()]
    assert_close(loss, dense)
    assert_close(torch.autograd.grad(loss.sum(), inputs), torch.autograd.grad(dense.sum(), inputs))


def test_sampled_loss_is_unbiased():
    output, hidden, entities, dense = label_case(negatives=6)
    draws = torch.stack([output.loss(hidden, entities).detach() for _ in range(600)])
    assert draws.std(0).min() > 0.05
    assert_close(draws.mean(0), dense.detach(), atol=0, rtol=0.03)
