import pytest
import torch

from midslice.backbones.catalogue import backbone_entry
from midslice.backbones.network import build_network
from midslice.training.frozen import frozen_length
from midslice.training.guided.network import ClassifierHead, convolutions, transfer_network


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "layers", "features"),
    [
        ("resnet50", 53, 2048),
        ("densenet169", 168, 1664),
        ("inceptionv3", 94, 2048),
        ("vgg16", 13, 4096),
        ("mobilenetv2", 52, 1280),
    ],
)
def test_the_papers_networks_split_into_blocks_without_changing_their_output(
    name, layers, features
):
    backbone = build_network(backbone_entry(name), None, 96)
    found = list(convolutions(backbone))
    assert len(found) == layers
    network = transfer_network(backbone, found[-1:], classes=3, dropout=0, pace=1).eval()
    assert frozen_length(network) > 5
    images = torch.rand(2, 3, 96, 96, generator=torch.Generator().manual_seed(0))
    module = backbone.module
    with torch.no_grad():
        expected = module.forward_head(module.forward_features(network[0](images)), pre_logits=True)
        embedded = images
        for part in list(network)[:-1]:
            embedded = part(embedded)
    assert embedded.shape == (2, features)
    assert torch.equal(embedded, expected)


def test_a_backbone_that_is_no_chain_stays_whole():
    backbone = build_network(backbone_entry("timm:test_vit.r160_in1k"), None, 32)
    network = transfer_network(backbone, list(convolutions(backbone)), 3, dropout=0, pace=1)
    assert len(network) == 3
    assert network(torch.zeros(2, 3, 32, 32)).shape == (2, 3)


def test_pace_acts_as_a_higher_learning_rate():
    features = torch.randn(16, 5, generator=torch.Generator().manual_seed(0))

    def trained(pace, rate):
        head = ClassifierHead(5, 2, dropout=0, pace=pace)
        optimiser = torch.optim.Adam(head.parameters(), rate)
        for _ in range(20):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(head(features), (features[:, 0] > 1) * 1).backward()
            optimiser.step()
        return head(features)

    torch.testing.assert_close(trained(10, 1e-3), trained(1, 1e-2), atol=1e-4, rtol=0)
