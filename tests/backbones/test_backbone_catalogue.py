import subprocess
import sys

import pytest

from midslice.backbones import hardware
from midslice.backbones.catalogue import BACKBONES, backbone_entry, backbone_name
from midslice.errors import InputError


@pytest.mark.parametrize("name", [*BACKBONES, "timm:convnext_tiny"])
def test_names_round_trip(name):
    assert backbone_name(backbone_entry(name)) == name


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'densenet201'"):
        backbone_entry("DenseNet-201")


def test_planning_imports_no_numerical_library():
    code = (
        "import sys; from midslice.backbones import catalogue, hardware, weights;"
        "hardware.resolve_device('cpu'); sys.exit('torch' in sys.modules or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("flags", "expected"), [("avx2 avx512_bf16", True), ("avx2 f16c", False)])
def test_bfloat16_follows_the_processors_flags(flags, expected, tmp_path, monkeypatch):
    (tmp_path / "cpuinfo").write_text(f"processor\t: 0\nflags\t\t: fpu {flags}\n")
    monkeypatch.setattr(hardware, "CPU_DESCRIPTION", tmp_path / "cpuinfo")
    assert hardware.has_bfloat16() is expected


OLD_DRIVER = "The NVIDIA driver on your system is too old"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"


@pytest.mark.parametrize(("cards", "cause"), [(0, "no GPU"), (1, OLD_DRIVER), (1, OLD_CARD)])
def test_a_gpu_that_cannot_run_is_an_error_only_when_asked_for(
    cards, cause, tmp_path, monkeypatch, capsys
):
    (tmp_path / "torch.py").write_text(
        f"class cuda:\n    device_count = lambda: {cards}\n"
        f"def ones(*_, device):\n    raise RuntimeError('{cause}\\nMore.')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(hardware, "_has_driver", lambda: True)
    monkeypatch.setattr(hardware, "_gpu_problem", hardware._gpu_problem.__wrapped__)

    assert hardware.resolve_device("auto") == "cpu"
    assert (f"{cause}. The processor is used." in capsys.readouterr().err) == bool(cards)
    with pytest.raises(InputError, match=cause):
        hardware.resolve_device("cuda")
