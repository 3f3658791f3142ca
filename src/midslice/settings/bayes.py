"""The `bayes:` section: fine-tuning whole networks, with a Bayesian search of how."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

from midslice.settings.section import OnceEach, Section, Variant

Learner = Literal[
    "baseline",
    "default",
    "searched",
    "searched-frozen",
    "searched-early",
    "searched-late",
    "searched-all",
]
Freezing = Literal["frozen", "early", "late", "all"]

FREEZING_MODES = {
    "frozen": {"train_early": False, "train_late": False},
    "early": {"train_early": True, "train_late": False},
    "late": {"train_early": False, "train_late": True},
    "all": {"train_early": True, "train_late": True},
}
DEFAULT_BLOCK = {
    "feature_maps": 64,
    "filter_size": 3,
    "activation": "relu",
    "pool_size": 2,
    "dropout": 0.2,
}
DEFAULT_LEARNING_RATE = 1e-3
BASELINE_BATCH_SIZE = 32

Number = TypeVar("Number", int, float)


def _ascending(ends: tuple[Number, Number]) -> tuple[Number, Number]:
    if not 0 < ends[0] <= ends[1]:
        raise ValueError("give the lowest value, above 0, and then the highest")
    return ends


# Below 64 pixels a backbone's last map is one pixel, which batch norm cannot train on alone.
Side = Annotated[int, Field(ge=64, le=1024)]
WholeRange = Annotated[tuple[int, int], AfterValidator(_ascending)]
RealRange = Annotated[tuple[float, float], AfterValidator(_ascending)]


class Bayes(Section):
    """Bayesian fine-tuning: search how to train a pretrained network, and which half of it."""

    backbones: OnceEach[str] = ["resnet18"]
    """Pretrained networks. The paper's: vgg16, vgg19, mobilenet, mobilenetv2, resnet50,
    resnet101, densenet121, densenet169."""
    learners: OnceEach[Learner] = ["default", "searched"]
    """What to compare: `baseline` (one dense layer, no search), `default` (the search's first
    point), `searched`, and searches that always train the same halves of the backbone:
    `searched-frozen` (neither), `searched-early`, `searched-late` and `searched-all`."""
    input_size: Side = 224
    """Side in pixels at which networks train."""
    greyscale: bool = False
    """Drop colour. Leave it off for lumbar composites, whose colours are T1 and T2."""
    rotations: list[float] = Field(default=[])
    """Augmentation: angles in degrees. A training image is turned by one of them, or not at all.
    A large turn makes one visual-field defect look like another."""
    crop: float = Field(default=0.0, ge=0, le=0.5)
    """Augmentation: the most that is cut from a training image's side, as a share of it."""
    brightness: float = Field(default=0.0, ge=0, lt=1)
    """Augmentation: the most that brightness changes, as a share. With no augmentation at all,
    frozen layers run once instead of in every epoch."""
    evaluations: int = Field(default=11, ge=1)
    """Trials in a search, including that of the default hyperparameters."""
    folds: int = Field(default=1, ge=1)
    """How many of the search.folds folds validate a trial. Each one trains a network."""
    epochs: WholeRange = (10, 50)
    """Lowest and highest number of epochs. The default is the highest."""
    batch_size: WholeRange = (8, 32)
    """Lowest and highest number of images in a step. The default is the highest."""
    learning_rate: RealRange = (1e-5, 0.1)
    """Lowest and highest learning rate. The default is the nearest to 0.001."""
    patience: int | None = Field(default=5, ge=1)
    """Stop after so many epochs with no new low in validation error or loss. Null never stops."""
    stop_hopeless: bool = True
    """Give up a trial that is far behind the best one and is not catching up."""
    baseline_sizes: OnceEach[Side] = [224]
    """Sides in pixels for `baseline`. Each gets its own leaderboard row."""
    baseline_epochs: int = Field(default=50, ge=1)
    """Epochs for `baseline`, which uses Adam and batches of 32."""
    baseline_trains: Freezing = "frozen"
    """The halves of the backbone that `baseline` trains: frozen (neither), early, late or all."""

    def variants(self) -> list[Variant]:
        shared = self.model_dump(
            mode="json",
            include={"greyscale", "rotations", "crop", "brightness", "folds", "patience"},
        )
        return [
            Variant(backbone, name, shared | options)
            for backbone in self.backbones
            for learner in self.learners
            for name, options in self._rows(learner).items()
        ]

    def _rows(self, learner: str) -> dict[str, dict[str, Any]]:
        if learner == "baseline":
            values = FREEZING_MODES[self.baseline_trains] | {
                "optimiser": "adam",
                "learning_rate": DEFAULT_LEARNING_RATE,
                "batch_size": BASELINE_BATCH_SIZE,
                "epochs": self.baseline_epochs,
            }
            return {
                f"baseline-{s}": {"input_size": s, "hyperparameters": values}
                for s in self.baseline_sizes
            }
        fixed = FREEZING_MODES.get(learner.removeprefix("searched-"), {})
        options: dict[str, Any] = {
            "input_size": self.input_size,
            "hyperparameters": self._default() | fixed,
        }
        if learner != "default":
            searched = {"evaluations", "stop_hopeless", "epochs", "batch_size", "learning_rate"}
            options["search"] = self.model_dump(mode="json", include=searched) | {"fixed": fixed}
        return {learner: options}

    def _default(self) -> dict[str, Any]:
        lowest, highest = self.learning_rate
        return {
            **DEFAULT_BLOCK,
            "optimiser": "adam",
            "learning_rate": min(max(DEFAULT_LEARNING_RATE, lowest), highest),
            "batch_size": self.batch_size[1],
            "epochs": self.epochs[1],
            **FREEZING_MODES["frozen"],
        }
