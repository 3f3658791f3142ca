"""The learners by name, with the ranges of the slice paper's Tables 4 and 5."""

from midslice.entries import Choice, Entry, Integer, Real, Space

HEADS = ("sgdm", "rmsp", "adam")

_CODING: Space = {"coding": Choice(("one_vs_one", "one_vs_all"))}
_STANDARDISE: Space = {"standardise": Choice((False, True))}
_COST: Space = {"cost": Real(1e-3, 1e3, log=True)}
_ENSEMBLE: Space = {"cycles": Integer(10, 50), "splits": Integer(3500, 4500)}
# The paper's range in steps, because trials at one rate share their trees.
_RATES = Choice((0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1), ordered=True)
_BOOSTING: Space = {**_ENSEMBLE, "rate": _RATES}
_HEAD: Space = {
    "batch": Integer(10, 20),
    "rate": Real(1e-3, 0.1, log=True),
    "l2": Real(1e-10, 1e-2, log=True),
    "decay": Real(0.8, 0.98),
}


def _knn(target: str, fewest: int, most: int) -> Entry:
    neighbours = Integer(fewest, most, log=True)
    return Entry(target, space={"neighbours": neighbours, **_CODING, **_STANDARDISE})


def _tree(fewest: int, most: int) -> Entry:
    space: Space = {"splits": Integer(fewest, most, log=True), **_CODING}
    return Entry("midslice.learners.trees:DecisionTree", space=space)


def _polynomial_svm(degree: int) -> Entry:
    space = {**_COST, **_CODING, **_STANDARDISE}
    return Entry("midslice.learners.svm:PolynomialSvm", {"degree": degree}, space)


def _gaussian_svm(narrowest: float, widest: float) -> Entry:
    space: Space = {"scale": Real(narrowest, widest), **_COST, **_CODING, **_STANDARDISE}
    return Entry("midslice.learners.svm:GaussianSvm", space=space)


LEARNERS: dict[str, Entry] = {
    "fknn": _knn("midslice.learners.knn:Knn", 1, 10),
    "mknn": _knn("midslice.learners.knn:Knn", 10, 100),
    "cknn": _knn("midslice.learners.knn:Knn", 100, 1000),
    "cosknn": _knn("midslice.learners.knn:CosineKnn", 10, 100),
    "cubknn": _knn("midslice.learners.cubic_knn:CubicKnn", 10, 100),
    "wknn": _knn("midslice.learners.knn:WeightedKnn", 10, 100),
    "ctree": _tree(4, 20),
    "mtree": _tree(20, 100),
    "ftree": _tree(100, 1000),
    "lsvm": _polynomial_svm(1),
    "qsvm": _polynomial_svm(2),
    "csvm": _polynomial_svm(3),
    "fgsvm": _gaussian_svm(10, 40),
    "mgsvm": _gaussian_svm(40, 80),
    "cgsvm": _gaussian_svm(80, 160),
    "ld": Entry(
        "midslice.learners.discriminants:LinearDiscriminant",
        space={"delta": Real(1e-6, 1e3, log=True), "gamma": Real(0, 1), **_CODING},
    ),
    "qd": Entry(
        "midslice.learners.discriminants:QuadraticDiscriminant",
        space={"gamma": Real(0, 1), **_CODING},
    ),
    "bag": Entry("midslice.learners.ensembles:BaggedTrees", space=_ENSEMBLE),
    "boost": Entry("midslice.learners.ensembles:AdaBoostM2", space=_BOOSTING),
    "rus": Entry("midslice.learners.ensembles:RusBoost", space=_BOOSTING),
    "sgdm": Entry("midslice.learners.heads:Sgdm", space=_HEAD),
    "rmsp": Entry("midslice.learners.heads:RmsProp", space=_HEAD),
    "adam": Entry("midslice.learners.heads:Adam", space=_HEAD),
    "logistic": Entry(
        "midslice.learners.logistic:Logistic",
        space={"cost": Real(1e-4, 1e2, log=True), **_STANDARDISE},
    ),
}
