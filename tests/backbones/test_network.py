import re
from pathlib import Path

import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from midslice.backbones.catalogue import BACKBONES, PAPER_BACKBONES, backbone_entry
from midslice.backbones.network import build_network
from midslice.errors import InputError
from tests.support.table_6 import FULL_LENGTHS

SLOW = pytest.mark.slow


@pytest.mark.parametrize("name", PAPER_BACKBONES)
def test_feature_lengths_are_the_papers(name):
    with torch.device("meta"):
        network = build_network(BACKBONES[name], None)
        maps = network.module.forward_features(torch.empty(1, 3, network.size, network.size))
        assert maps.shape[:2] == (1, network.module.num_features)
        assert network.module.forward_head(maps, pre_logits=True).shape == (1, FULL_LENGTHS[name])


def with_statistics(module, size):
    """An untrained network whose batch norms keep its signal alive, so that mix-ups show."""
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        module.train()(torch.randn(2, 3, size, size))
    return module.eval()


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("alexnet", "alexnet"),
        ("mobilenetv2", "mobilenet_v2"),
        ("densenet121", "densenet121"),
        pytest.param("resnet101", "resnet101", marks=SLOW),
        pytest.param("vgg19", "vgg19", marks=SLOW),
    ],
)
def test_torchvision_files_give_torchvisions_answers(name, twin, tmp_path):
    torch.manual_seed(0)
    theirs = with_statistics(torchvision.models.get_model(twin), 96)
    as_published = {
        re.sub(r"(denselayer\d+\.(?:norm|conv))(\d)", r"\1.\2", key): value
        for key, value in theirs.state_dict().items()
        if "num_batches" not in key
    }
    file = tmp_path / "weights.pth"
    torch.save(as_published, file)
    ours = build_network(BACKBONES[name], file).module
    file.unlink()
    image = torch.randn(1, 3, 224, 224)
    with torch.no_grad():
        logits = ours.forward_head(ours.forward_features(image))
        torch.testing.assert_close(logits, theirs(image), rtol=1e-3, atol=1e-3)


def test_xception_loads_from_a_local_file(tmp_path):
    saved = timm.create_model("legacy_xception").state_dict()
    save_file(saved, tmp_path / "weights.safetensors")
    network = build_network(BACKBONES["xception"], tmp_path / "weights.safetensors")
    torch.testing.assert_close(dict(network.module.state_dict()), dict(saved))
    assert (network.size, network.mean) == (299, (0.5, 0.5, 0.5))


@pytest.mark.parametrize("classes", [0, 3])
def test_a_fine_tuned_checkpoint_gives_its_own_features(classes, tmp_path):
    tuned = timm.create_model("test_resnet", num_classes=classes).eval()
    torch.save({"epoch": 3, "state_dict": tuned.state_dict()}, tmp_path / "best.pth")
    ours = build_network(backbone_entry("timm:test_resnet"), tmp_path / "best.pth").module
    image = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(ours.forward_features(image), tuned.forward_features(image))


def test_a_size_too_small_for_the_network_is_refused():
    with pytest.raises(InputError, match="alexnet needs images of more than 32 pixels"):
        build_network(BACKBONES["alexnet"], None, 32)


def test_a_transformer_takes_another_size(tmp_path):
    save_file(timm.create_model("test_vit").state_dict(), tmp_path / "weights.safetensors")
    network = build_network(backbone_entry("timm:test_vit"), tmp_path / "weights.safetensors", 96)
    assert network.size == 96
    assert network.module(torch.zeros(1, 3, 96, 96)).shape == (1, 1000)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("bn1.bias"), "1 missing, such as bn1.bias"),
        (lambda state: state.update(extra=torch.ones(1)), "1 unexpected, such as extra"),
        (lambda state: state.update({"bn1.bias": torch.ones(3)}), "wrong shape, such as bn1.bias"),
        (lambda state: state.update(epoch=3), "expected a state dict"),
        (lambda state: state.update(code=Path("object")), "not a readable"),
    ],
)
def test_weights_must_fit_exactly(change, message, tmp_path):
    state = timm.create_model("test_resnet").state_dict()
    change(state)
    torch.save(state, tmp_path / "weights.pth")
    with pytest.raises(InputError, match=rf"weights\.pth: .*{message}"):
        build_network(backbone_entry("timm:test_resnet"), tmp_path / "weights.pth")


@pytest.mark.parametrize("name", ["weights.pth", "weights.safetensors"])
@pytest.mark.parametrize("content", ["", "<html>Not found</html>"])
def test_a_broken_download_is_named(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: not a readable"):
        build_network(backbone_entry("timm:test_resnet"), tmp_path / name)


def test_alexnet_takes_the_papers_227_pixels():
    with torch.device("meta"):
        assert build_network(BACKBONES["alexnet"], None).size == 227
