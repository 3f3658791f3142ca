"""The pretrained networks, by name.

An entry's `name` option is the model's name in timm. `twin` names the same architecture in
torchvision, where that library calls its tensors something else.
"""

from difflib import get_close_matches
from typing import NamedTuple

from midslice.entries import Entry
from midslice.errors import InputError

TIMM_PREFIX = "timm:"


def _timm(name: str, **options: str) -> Entry:
    return Entry("midslice.backbones.network:timm_network", {"name": name, **options})


BACKBONES: dict[str, Entry] = {
    "alexnet": Entry("midslice.backbones.network:alexnet_network", {"name": "alexnet"}),
    "densenet201": _timm("densenet201.tv_in1k"),
    "inceptionresnetv2": _timm("inception_resnet_v2.tf_in1k"),
    "inceptionv3": _timm("inception_v3.tv_in1k"),
    "mobilenetv2": _timm("mobilenetv2_100.ra_in1k", twin="mobilenet_v2"),
    "resnet18": _timm("resnet18.tv_in1k"),
    "resnet50": _timm("resnet50.tv_in1k"),
    "resnet101": _timm("resnet101.tv_in1k"),
    "vgg16": _timm("vgg16.tv_in1k", twin="vgg16"),
    "vgg19": _timm("vgg19.tv_in1k", twin="vgg19"),
    "xception": _timm("legacy_xception.tf_in1k"),
    "mobilenet": _timm("mobilenetv1_100.ra4_e3600_r224_in1k"),
    "densenet121": _timm("densenet121.tv_in1k"),
    "densenet169": _timm("densenet169.tv_in1k"),
}


class Pin(NamedTuple):
    sha256: str
    """Of the file, or its start."""
    revision: str | None = None
    """The commit on Hugging Face that holds it."""


# By the `name` option. A project pins any other network's weights when it first uses them.
PINS = {
    "alexnet": Pin("7be5be79"),
    "densenet201.tv_in1k": Pin(
        "0f5db56213cd09ba5b4c53ddcdab0ae1c9a11bbd8fc07f0da71b0c099b2fd971",
        "8d2e0f14ef7363343a1a15d6535db01e161ab3a9",
    ),
    "resnet18.tv_in1k": Pin(
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
        "bbd144b3e5565108aad885f145491d11bc6ce807",
    ),
}

PAPER_BACKBONES = (
    "alexnet",
    "densenet201",
    "inceptionresnetv2",
    "inceptionv3",
    "mobilenetv2",
    "resnet18",
    "resnet50",
    "resnet101",
    "vgg16",
    "vgg19",
    "xception",
)


def backbone_entry(name: str) -> Entry:
    """A catalogue name, or `timm:NAME`, which timm checks when the weights are fetched."""
    if name in BACKBONES:
        return BACKBONES[name]
    if name.startswith(TIMM_PREFIX) and name != TIMM_PREFIX:
        return _timm(name.removeprefix(TIMM_PREFIX))
    close = get_close_matches(name.lower(), BACKBONES, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(
        f"Unknown backbone {name!r}.{hint} Choose from {', '.join(BACKBONES)}, "
        f"or write {TIMM_PREFIX}NAME for any timm model."
    )


def backbone_name(entry: Entry) -> str:
    """The name that users write for this entry."""
    listed = (name for name, known in BACKBONES.items() if known == entry)
    return next(listed, TIMM_PREFIX + entry.options["name"])
