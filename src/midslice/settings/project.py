"""params.yaml, section by section."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from midslice.backbones.catalogue import PAPER_BACKBONES
from midslice.datasets.catalogue import PICTURE_SOURCES
from midslice.learners.catalogue import LEARNERS
from midslice.reduction.catalogue import REDUCERS
from midslice.settings.bayes import Bayes
from midslice.settings.finder import Finder
from midslice.settings.fuzzy import Fuzzy
from midslice.settings.guided import Guided
from midslice.settings.names import known_backbone, names_from, suggestion
from midslice.settings.predict import Predict
from midslice.settings.reading import Reading
from midslice.settings.section import Section, UserPath, Variant

MethodName = Literal["features", "bayes", "guided", "fuzzy"]


class Data(Section):
    """Ingest: the data to train on."""

    root: UserPath | None = None
    """The folder of scans or pictures, which is only ever read. With null, the pipeline makes
    the synthetic data set of the `phantom` section."""
    labels: UserPath | None = None
    """The label table, in CSV or Excel. With null, the root is searched for labels.csv or a public
    data set's own label files, and pictures may lie in one folder per class. The word sagittal
    takes the finder's selected picks as the labels."""
    reviewed: UserPath | None = None
    """With labels: sagittal, a table of reviewed labels, which win over the finder's."""
    source: str = "auto"
    """The kind of data: slices (MRI scans), pictures, fields (tables of visual fields) or
    torchvision (the MNIST and CIFAR families). auto tells slices from pictures."""
    bad_labels: Literal["stop", "skip"] = "stop"
    """What to do when a label names no slice, or contradicts another. skip leaves that study out,
    and the report lists it."""
    classes: dict[str, str] = {}
    """For pictures: the class of each label, to rename or merge them. For example
    {0: healthy, 1: diseased, 2: diseased}."""
    limit: int | None = Field(default=None, ge=10)
    """For pictures: use a fixed random subset of about this many."""
    preprocess: Literal["none", "retina"] = "none"
    """For pictures: retina crops each fundus photograph to a 256-pixel square."""

    @property
    def by_finder(self) -> bool:
        return str(self.labels).lower() == "sagittal"

    @field_validator("source")
    @classmethod
    def _source_is_known(cls, source: str) -> str:
        if source not in (known := ("auto", "slices", *PICTURE_SOURCES)):
            raise ValueError(f"{source} is unknown. {suggestion(source, known)}")
        return source

    @field_validator("classes", mode="before")
    @classmethod
    def _labels_are_text(cls, classes: Any) -> Any:
        if not isinstance(classes, dict):
            return classes
        return {str(label): str(name) for label, name in classes.items()}


class Phantom(Section):
    """The synthetic data set, used only while data.root is null."""

    kind: Literal["lumbar", "fields", "textures", "retinas"] = "lumbar"
    """What to simulate: lumbar (DICOM studies), fields (visual fields), textures or retinas."""
    patients: int = Field(default=50, ge=1, le=20_000)
    """How many patients to simulate."""
    seed: int = Field(default=0, ge=0)
    """Another seed gives other patients."""


class Registration(Section):
    """Register: correct the bias fields, and align each T2 slice with its T1."""

    method: Literal["fast", "paper"] = "fast"
    """Use fast, or paper for the evolution strategy of the slice paper (Natalia and others, 2022),
    which is many times slower."""


class Grid(Section):
    """The methods to compare. Each key takes a list, or the word all."""

    methods: Annotated[
        list[MethodName], BeforeValidator(names_from(get_args(MethodName), may_be_empty=True))
    ] = ["features"]
    """Any of features (a classifier on a pretrained network's features), bayes, guided and fuzzy.
    The next three keys belong to features, and each of the others has its own section. With [],
    no classifier is trained."""
    backbones: Annotated[
        list[str], BeforeValidator(names_from(PAPER_BACKBONES, check=known_backbone))
    ] = ["densenet201"]
    """The pretrained networks. all means alexnet, densenet201, inceptionresnetv2, inceptionv3,
    mobilenetv2, resnet18, resnet50, resnet101, vgg16, vgg19 and xception. timm:NAME is any timm
    model, and A+B joins the features of two networks."""
    reducers: Annotated[list[str], BeforeValidator(names_from(REDUCERS))] = ["full"]
    """How the features are reduced: any of full (not at all), pca, fa, ica, nca, mrmr and chi2."""
    learners: Annotated[list[str], BeforeValidator(names_from(LEARNERS))] = ["fgsvm"]
    """The classifiers: nearest neighbours (fknn, mknn, cknn, cosknn, cubknn, wknn), trees (ctree,
    mtree, ftree), support vector machines (lsvm, qsvm, csvm, fgsvm, mgsvm, cgsvm), discriminants
    (ld, qd), ensembles (bag, boost, rus), a new last layer (sgdm, rmsp, adam), and logistic."""


class Features(Section):
    """Features: each image is described by the input of a pretrained network's last layer."""

    size: int | None = Field(default=None, ge=32, le=1024)
    """The side of the network's square input, in pixels. With null, each network uses its own."""
    mirror: bool = False
    """Average each image's features with its mirror image's."""
    weights: dict[str, UserPath] = {}
    """Your own files of pretrained weights, by backbone, for every method. Any other backbone's
    weights are downloaded once."""


class Reduce(Section):
    """Reduce: how many features to keep."""

    pca_variance: float = Field(default=0.95, gt=0, lt=1)
    """The share of the variance that PCA keeps."""
    fractions: list[Annotated[float, Field(gt=0, le=1)]] = []
    """Shares of the full length for the other reducers, among which the search chooses.
    With none, the lengths are those of the slice paper's Table 6."""


class Search(Section):
    """Search: Bayesian optimisation, within each repeat's training patients."""

    evaluations: int = Field(default=30, ge=1, le=1000)
    """How many sets of hyperparameters are tried for each learner."""
    folds: int = Field(default=5, ge=2, le=20)
    """How many validation folds there are. A patient's images stay in one fold."""


class Evaluation(Section):
    """Evaluate: repeated splits into training and test patients."""

    repeats: int = Field(default=20, ge=1, le=1000)
    """How many times the patients are split."""
    protocols: Annotated[
        list[Literal["patient", "paper"]], BeforeValidator(names_from(("patient", "paper")))
    ] = ["patient"]
    """With patient, no patient is in both the training and the test set. With paper, images are
    copied before they are split, which leaks, so use it only to compare with the slice paper."""
    test_share: float = Field(default=0.2, ge=0.05, le=0.5)
    """The share of patients that each repeat tests on."""
    common_class_cap: float = Field(default=3.0, ge=1)
    """In training, the commonest class has at most this many times as many images as the next."""
    seed: int = Field(default=0, ge=0)
    """Seeds the splits and everything that is fitted on them."""


class Selection(Section):
    """Model: from slice scores to one slice per level."""

    confidence: float = Field(default=0.8, ge=0, le=1)
    """A model's pick is uncertain if its confidence, with that of a runner-up beside it, is less
    than this."""


class Compute(Section):
    """Where networks run."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """auto takes a GPU if there is one that works. A change of device recomputes nothing."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto is bfloat16 if this processor has it or the device is cuda, and else float32.
    Name one to share results between different machines."""


class Settings(Section):
    data: Data = Data()
    reading: Reading = Reading()
    phantom: Phantom = Phantom()
    registration: Registration = Registration()
    grid: Grid = Grid()
    features: Features = Features()
    reduce: Reduce = Reduce()
    search: Search = Search()
    evaluation: Evaluation = Evaluation()
    selection: Selection = Selection()
    compute: Compute = Compute()
    bayes: Bayes = Bayes()
    guided: Guided = Guided()
    fuzzy: Fuzzy = Fuzzy()
    finder: Finder = Finder()
    predict: Predict = Predict()

    def variants(self) -> list[tuple[str, Variant]]:
        """Each leaderboard row that trains a network, with the name of its method."""
        methods = [name for name in self.grid.methods if name != "features"]
        return [(name, variant) for name in methods for variant in getattr(self, name).variants()]

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.data.root is None and self.data.labels and not self.data.by_finder:
            raise ValueError("data.labels is set but data.root is not. Set both, or neither.")
        if self.data.reviewed and not self.data.by_finder:
            raise ValueError(
                "data.reviewed needs data.labels: sagittal. To train on that table alone, name it "
                "as data.labels."
            )
        for name in (*self.features.weights, *self.bayes.backbones, *self.guided.backbones):
            known_backbone(name)
        return self
