"""The sections that compare the methods, and look into the chosen ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
from matplotlib.ticker import MaxNLocator

from midslice.entries import Hyperparameters
from midslice.evaluation.leaderboard import Leaderboard
from midslice.evaluation.metrics import IMAGE_METRICS, per_class
from midslice.evaluation.results import Result
from midslice.report.experiment.contents import Contents
from midslice.report.experiment.names import FEATURE_SETS, LEARNERS, METHODS
from midslice.report.parts import (
    COLOURS,
    Cell,
    Compound,
    Figure,
    Part,
    Section,
    Share,
    Table,
    Terms,
    drawing,
)
from midslice.report.plots import BOXES, box_plots, confusion_matrix
from midslice.report.words import (
    DIFFERENCE_COLUMNS,
    LEAKY,
    MEANINGS,
    NAMES,
    SLICE_PAPER,
    counted,
    difference_cells,
    joined,
    percent,
    with_interval,
)

MOST_BOXES = 12
MOST_CURVES = 6
VALIDATION = (
    "The score by which methods and their hyperparameters are chosen: balanced accuracy on folds "
    "of the training data that the classifier was not fitted on. No test image takes part."
)


def leaderboard(contents: Contents) -> Section:
    board = contents.board
    parts: list[Part] = [_summary(board), _ranking(board), _terms(board)]
    if board.failed:
        rows: list[list[Cell]] = [[row.title, cause] for row, cause in board.failed.items()]
        parts.append(Table("failed", "Methods that failed.", ["Method", "Cause"], rows))
    if len(board.choices.results) > 1:
        top = dict(islice(board.ranked.items(), MOST_BOXES))
        metrics = dict.fromkeys([board.compared_by, "balanced_accuracy", "accuracy", "f1"])
        panels = {NAMES[m]: [repeats.values(m) for repeats in top.values()] for m in metrics}
        caption = f"Test scores of the first {counted(len(top), 'row')} of the leaderboard. {BOXES}"
        parts.append(Figure("methods", box_plots(panels, [row.title for row in top]), caption))
    return Section("Leaderboard", parts)


def _summary(board: Leaderboard) -> str:
    failed = f" {counted(len(board.failed), 'method')} failed." if board.failed else ""
    if not board.against_winner:
        return f"There is no method to compare with {board.winner.title}.{failed}"
    verdicts = Counter(difference.verdict for difference in board.against_winner.values())
    return (
        "The winner is the method with the best validation score. Each other method is compared "
        f"with it on the same test data, in the column {NAMES[board.compared_by]}. The verdict is "
        f"{joined(f'{verdict!r} for {count:,}' for verdict, count in verdicts.most_common())} of "
        f"them. A lack of a clear difference does not show that two methods are equal.{failed}"
    )


def _other_metrics(board: Leaderboard) -> list[str]:
    if board.compared_by == "exact":
        return ["balanced_accuracy", "accuracy", "f1"]
    return ["accuracy", "f1", "kappa"]


def _ranking(board: Leaderboard) -> Table:
    others, with_finder = _other_metrics(board), board.choices.strategy == "both"
    rows: list[list[Cell]] = [
        [
            *(row.title, row.backbone, row.reducer, row.learner, repeats.validation),
            repeats.estimate(board.compared_by),
            *(
                [None, None, "winner"]
                if row == board.winner
                else difference_cells(board.against_winner.get(row))
            ),
            *([repeats.exact_by("model")] if with_finder else []),
            *map(repeats.mean, others),
        ]
        for row, repeats in board.ranked.items()
    ]
    columns = ["Method", "Network", "Feature set", "Learner", Share("Validation")]
    columns += [NAMES[board.compared_by], *DIFFERENCE_COLUMNS]
    columns += [Share("Model alone")] * with_finder + [NAMES[m] for m in others]
    caption = (
        "All methods by validation score, with their mean test scores and 95% intervals. The "
        "difference is from the winner. Its p-value allows for the number of methods; its interval "
        "does not."
    )
    if with_finder:
        caption += (
            " The verdict is on the finder and the method's model together, and the column after "
            "it gives the exact slice without the finder."
        )
    if board.compared_by == "exact":
        caption += " The last three columns count single images, not discs."
    return Table("methods", caption, columns, rows)


def _terms(board: Leaderboard) -> Terms:
    meanings = {"Validation": VALIDATION}
    if board.winner.protocol == "paper":
        meanings["Validation"] = "Accuracy on folds of the training images, copies included."
    meanings |= {NAMES[m]: MEANINGS[m] for m in (board.compared_by, *_other_metrics(board))}
    used = {name for row in board.rows if row.method == "features" for name in row[3:]}
    used |= {row.method for row in board.rows} - {"features"}
    for name, meaning in (METHODS | FEATURE_SETS | LEARNERS).items():
        if name in used:
            meanings[name] = f"{meaning[0].upper()}{meaning[1:]}."
    return Terms(meanings)


def classes(contents: Contents) -> Section:
    names, choices = contents.images.classes, contents.board.choices
    matrices = [result.confusion() for result in choices.results]
    scores = [per_class(matrix) for matrix in matrices]
    values = {name: np.array([one[name] for one in scores]) for name in scores[0]}
    rows: list[list[Cell]] = [
        [name, *(float(values[metric][:, column].mean()) for metric in values)]
        for column, name in enumerate(names)
    ]
    caption = (
        "Mean test scores. Precision is the share of the answers that name a class which have that "
        "label, and recall is the share of a class's images that were answered so."
    )
    counts = confusion_matrix(np.sum(matrices, axis=0), names)
    parts: list[Part] = [
        *_images_are_not_discs(contents),
        Figure("confusion", counts, "Test images by label and answer, summed over the splits."),
        Table("classes", caption, ["Class", *(NAMES[metric] for metric in values)], rows),
    ]
    if len(names) <= MOST_BOXES and len(matrices) > 1:
        panels = {NAMES[metric]: found.T.tolist() for metric, found in values.items()}
        parts.append(Figure("classes", box_plots(panels, names), f"Each class's scores. {BOXES}"))
    return Section("Single images", parts)


def _images_are_not_discs(contents: Contents) -> list[str]:
    choices = contents.board.choices
    accuracy, balanced = map(choices.estimate, ("accuracy", "balanced_accuracy"))
    if not (contents.images.holds_slices and accuracy and balanced):
        return []
    guessed = choices.images(guessing=True).mean(IMAGE_METRICS["accuracy"])
    return [
        "This section counts images, not discs. The classifier calls each slice a level's "
        "mid-height or 'other', without seeing the rest of its study. Its accuracy is "
        f"{with_interval(accuracy)}, and its balanced accuracy is {with_interval(balanced)}. Most "
        f"slices are 'other', so always answering that would score {percent(guessed)}, and pick no "
        "slice at all. Taking a neighbouring slice for the mid-height too lowers these scores, "
        "but need not change a pick."
    ]


def protocols(contents: Contents) -> Section:
    metrics = [metric for metric in IMAGE_METRICS if metric != "kappa"]
    rows: list[list[Cell]] = []
    for protocol, board in contents.boards.items():
        name = LEAKY if protocol == "paper" else protocol
        rows.append([name, "the features", *map(board.choices.mean, metrics)])
        rows.append([name, "pure noise", *(contents.noise[protocol][m] for m in metrics)])
    text = (
        f"The paper protocol, that of {SLICE_PAPER}, copies the rare classes' images and then "
        "splits by image, so most test images have a twin in training. A Gaussian support vector "
        "machine on random numbers shows how much of a score that alone earns. Under an honest "
        f"protocol its balanced accuracy is chance, here {1 / len(contents.images.classes):.1%}."
    )
    columns = ["Protocol", "Classifying", *(NAMES[metric] for metric in metrics)]
    table = Table("protocols", "Mean test scores.", columns, rows, names=2)
    return Section("Two protocols", [text, table])


def searches(contents: Contents) -> Section:
    board = contents.board
    repeats = range(len(board.choices.results))
    figure = drawing(3.2)
    ax = figure.subplots()
    for row, colour in zip(list(board.ranked)[:MOST_CURVES], COLOURS, strict=False):
        errors = [[trial.error for trial in contents.predictions(row, n).trials] for n in repeats]
        if all(errors) and (longest := max(map(len, errors))) > 1:
            padded = [np.pad(found, (0, longest - len(found)), "edge") for found in errors]
            best = np.minimum.accumulate(padded, axis=1).mean(axis=0)
            ax.step(range(1, longest + 1), best, where="post", color=colour, label=row.title)
    parts: list[Part] = []
    if ax.lines:
        ax.set(xlabel="Trial", ylabel="Lowest validation error so far")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.grid()
        figure.legend(loc="outside right upper")
        caption = "How the best methods' searches converge, as means over the splits."
        parts.append(Figure("searches", figure, caption))
    trials: list[list[Cell]] = [
        [n + 1, number, _listed(trial.hyperparameters), trial.error, trial.note]
        for n in repeats
        for number, trial in enumerate(contents.predictions(board.winner, n).trials, 1)
    ]
    if trials:
        columns = ["Split", "Trial", "Hyperparameters", "Validation error", "Note"]
        caption = f"Every trial of {board.winner.title}."
        parts.append(Table("trials", caption, columns, trials, folded=True, names=2))
    parts.append(_times(contents))
    return Section("Search and time", parts)


def _times(contents: Contents) -> Table:
    rows: list[list[Cell]] = []
    for row, repeats in contents.board.ranked.items():
        times = [contents.seconds(row, result.repeat) for result in repeats.results]
        seconds: Cell = "computed elsewhere"
        if known := [time for time in times if time is not None]:
            seconds = Compound(f"{np.mean(known):.1f}", {"": float(np.mean(known))})
        rows.append([row.title, seconds, length_cell(repeats.results)])
    caption = (
        "Seconds per split on one core or GPU, for the search and the final fit, and the mean "
        "number of features that the learner saw. A capped number is the most that the data allow."
    )
    return Table("times", caption, ["Method", "Seconds", "Features"], rows, folded=True)


def length_cell(results: Sequence[Result]) -> Cell:
    if not (lengths := [result.length for result in results if result.length]):
        return None
    length = round(np.mean(lengths))
    if any(result.capped for result in results):
        return Compound(f"{length:,} (capped)", {"": length, "capped": "yes"})
    return length


def _listed(hyperparameters: Hyperparameters) -> str:
    shown = {k: f"{v:.4g}" if isinstance(v, float) else v for k, v in hyperparameters.items()}
    return ", ".join(f"{name} {value}" for name, value in shown.items())
