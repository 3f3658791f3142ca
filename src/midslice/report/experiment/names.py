"""What the catalogues' short names stand for."""

from midslice.evaluation.predictions import Combination

METHODS = {
    "features": "a classifier on the features of a frozen, pretrained network",
    "bayes": "a pretrained network that is fine-tuned, after Abu and colleagues (2022)",
    "guided": "texture-guided transfer learning, after Wanjiku and colleagues (2023)",
    "fuzzy": "a new network, sized after Cordero-Martínez and colleagues (2024)",
}
FEATURE_SETS = {
    "full": "all features",
    "pca": "principal components",
    "fa": "factor scores",
    "ica": "independent components",
    "nca": "features selected by neighbourhood component analysis",
    "mrmr": "features selected for maximum relevance and minimum redundancy",
    "chi2": "features selected by a chi-squared test",
}
LEARNERS = {
    "fknn": "1 to 10 nearest neighbours",
    "mknn": "10 to 100 nearest neighbours",
    "cknn": "100 to 1,000 nearest neighbours",
    "cosknn": "nearest neighbours by cosine distance",
    "cubknn": "nearest neighbours by cubic distance",
    "wknn": "distance-weighted nearest neighbours",
    "ctree": "a coarse decision tree",
    "mtree": "a medium decision tree",
    "ftree": "a fine decision tree",
    "lsvm": "a linear support vector machine",
    "qsvm": "a support vector machine with a quadratic kernel",
    "csvm": "a support vector machine with a cubic kernel",
    "fgsvm": "a support vector machine with a fine (narrow) Gaussian kernel",
    "mgsvm": "a support vector machine with a medium Gaussian kernel",
    "cgsvm": "a support vector machine with a coarse (wide) Gaussian kernel",
    "ld": "a linear discriminant",
    "qd": "a quadratic discriminant",
    "bag": "a random forest",
    "boost": "boosted trees",
    "rus": "boosted trees with random undersampling",
    "sgdm": "a fully connected layer trained by gradient descent with momentum",
    "rmsp": "a fully connected layer trained by RMSProp",
    "adam": "a fully connected layer trained by Adam",
    "logistic": "logistic regression",
}


def described(row: Combination) -> str:
    """Its short name, and in brackets what that stands for."""
    if row.method != "features":
        return f"{row.title} ({METHODS.get(row.method, row.method)})"
    learner = LEARNERS.get(row.learner, row.learner)
    features = FEATURE_SETS.get(row.reducer, f"{row.reducer} features")
    return f"{row.title}, which is {learner} on {features} from the pretrained {row.backbone}"
