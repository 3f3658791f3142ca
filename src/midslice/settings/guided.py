"""The `guided:` section: which images and layers texture-guided transfer chooses."""

from itertools import product
from typing import Any, Literal, get_args

from pydantic import Field

from midslice.settings.section import OnceEach, Section, UserPath, Variant

Learner = Literal[
    "classifier",
    "images",
    "layers",
    "both",
    "last-1",
    "last-2",
    "last-3",
    "random-images",
    "random-layers",
    "plain",
]
Texture = Literal["correlation", "homogeneity", "energy", "lbp"]
Divergence = Literal["kl", "js", "hellinger", "wasserstein", "bhattacharyya"]

PLAIN_BACKBONE = "plain-cnn"
# `random-images` scores the images too, to learn how many of each class to draw.
SCORES_IMAGES = ("images", "both", "random-images")
SCORES_LAYERS = ("layers", "both")


class Guided(Section):
    """Texture-guided transfer: choose the training images, and the layers to fine-tune."""

    backbones: OnceEach[str] = ["mobilenetv2"]
    """Pretrained networks. The paper's: resnet50, densenet169, inceptionv3, vgg16, mobilenetv2."""
    learners: OnceEach[Learner] = list(get_args(Learner))
    """What to compare: a new `classifier` alone; chosen `images`, `layers` or `both`; the last
    layers (`last-1` to `last-3`); the controls `random-images` and `random-layers`; and a `plain`
    CNN trained from nothing."""
    source_photos: UserPath | None = None
    """A folder of everyday photographs, like those that the backbones were pretrained on.
    Needed to choose images, unless the data is synthetic."""
    textures: OnceEach[Texture] = ["energy"]
    """Any of correlation, homogeneity, energy and lbp. Each gets its own leaderboard rows."""
    divergences: OnceEach[Divergence] = ["kl"]
    """Any of kl, js, hellinger, wasserstein and bhattacharyya. Each gets its own rows."""
    keep: OnceEach[Literal["below", "above"]] = ["below"]
    """Keep the images whose divergence is below the mean, or above it. Each gets its own rows."""
    threshold: Literal["class", "source"] = "class"
    """Whose mean divergence: that of the image's class, or of the source photographs."""
    fewest_kept: int = Field(default=2, ge=1)
    """Images that a class keeps even if none of them passes the threshold."""
    grey_levels: int = Field(default=32, ge=2, le=256)
    """Levels to which a feature map is reduced before its texture is measured."""
    conflation: Literal["tempered", "product"] = "tempered"
    """`product` is the paper's formula, which shrinks to a spike over many maps.
    `tempered` takes the n-th root of the product of n distributions."""
    signs: OnceEach[Literal["positive", "negative"]] = ["positive"]
    """Compare layers by their positive weights, or their negative ones. Each gets its own rows."""
    layers: int = Field(default=3, ge=1)
    """How many convolution layers to fine-tune, chosen or random."""
    input_size: int = Field(default=224, ge=32, le=1024)
    """Side in pixels at which networks train. Textures are always measured at 224."""
    folds: int = Field(default=1, ge=1)
    """Folds that validate a network. With 1, that fold's network is the final one; with more,
    the final one is fitted on all training images."""
    epochs: int = Field(default=20, ge=1)
    """Passes over the training images."""
    batch_size: int = Field(default=32, ge=2)
    """Images in a training step."""
    learning_rate: float = Field(default=1e-3, gt=0)
    """Adam's step size for the new classifier and the plain CNN."""
    fine_tuning_rate: float = Field(default=1e-4, gt=0)
    """Adam's step size for pretrained layers."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """Share of features dropped before the classifier, in training."""

    def variants(self) -> list[Variant]:
        rows = [
            Variant(backbone, name, options)
            for backbone in self.backbones
            for learner in self.learners
            if learner != "plain"
            for name, options in self._strategies(learner)
        ]
        if "plain" in self.learners:
            rows.append(Variant(PLAIN_BACKBONE, "plain", self._options("plain"), pretrained=False))
        return rows

    def _strategies(self, learner: str) -> list[tuple[str, dict[str, Any]]]:
        """Every combination of the lists that bear on a learner, named by what varies."""
        lists: dict[str, list[Any]] = {}
        if learner in SCORES_IMAGES:
            lists |= {"texture": self.textures, "keep": self.keep, "divergence": self.divergences}
        if learner in SCORES_LAYERS:
            lists |= {"sign": self.signs, "divergence": self.divergences}
        strategies = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
        varied = [key for key, values in lists.items() if len(values) > 1]
        return [
            (
                "-".join([learner, *(strategy[key] for key in varied)]),
                self._options(learner) | strategy,
            )
            for strategy in strategies
        ]

    def _options(self, learner: str) -> dict[str, Any]:
        names = {"input_size", "folds", "epochs", "batch_size", "learning_rate", "dropout"}
        options: dict[str, Any] = {"learner": learner}
        if learner in SCORES_IMAGES:
            names |= {"threshold", "fewest_kept", "grey_levels", "conflation"}
            options["uses_source"] = True
        if learner in (*SCORES_LAYERS, "random-layers"):
            options["layers"] = self.layers
        elif learner.startswith("last-"):
            options["layers"] = int(learner.removeprefix("last-"))
        if "layers" in options:
            names.add("fine_tuning_rate")
        return options | self.model_dump(mode="json", include=names)
