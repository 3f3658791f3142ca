"""Each command's arguments. It imports what it needs only when it runs, so that help is instant."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from midslice import __version__

SOME_FAILED = 1

app = typer.Typer(
    help="Pick the axial slice through each disc's mid-height in lumbar spine MRI. To begin, run: "
    "midslice predict SCANS --out picks. It is for research, and not for diagnosis.",
    epilog="The exit status is 0 if all went well, 1 if predict or composite failed on some of the "
    "input, and 2 if nothing could be done.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Scans = Annotated[
    Path,
    Argument(
        metavar="SCANS",
        help="One study, or a folder or archive that holds any number. It is never changed.",
    ),
]
Cores = Annotated[
    int | None,
    Option(min=1, metavar="N", help="How many processes to use. The default is one for each core."),
]
Params = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="A params.yaml whose `reading` section says how to recognise your series.",
    ),
]
SampleSheet = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="A table that names each study's patient and series, so that they are not guessed. "
        "`inspect --write-sample-sheet` writes one to edit.",
    ),
]


class Export(StrEnum):
    FILES = "files"
    NIFTI = "nifti"
    KEY_OBJECTS = "key-objects"
    DISC_PLANES = "disc-planes"


def _print_version(asked: bool) -> None:
    if asked:
        print(f"midslice {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command(short_help="Pick the slice through each disc.")
def predict(
    path: Scans,
    out: Annotated[
        Path,
        Option(
            metavar="DIR",
            help="A new folder for the results, or that of an earlier run, which is then resumed.",
        ),
    ],
    model: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The folder of a model that you trained, such as results/model."
        ),
    ] = None,
    method: Annotated[
        Literal["sagittal", "geometry", "model"] | None,
        Option(
            help="`sagittal` finds the discs on the sagittal series. `geometry` takes the middle "
            "slice of each slab, and looks at no image. The default is `model` with --model, and "
            "otherwise `sagittal`."
        ),
    ] = None,
    at: Annotated[
        Literal["centre", "canal"],
        Option(
            help="Pick the slice through each disc's centre, or through its back edge at the "
            "spinal canal."
        ),
    ] = "centre",
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table saved from the review page. Its labels replace the picks in "
            "selections.csv and in every export.",
        ),
    ] = None,
    export: Annotated[
        list[Export] | None,
        Option(
            metavar="FORM",
            help="Also write the picked slices: as copies of their files (`files`), as NIfTI "
            "(`nifti`), as DICOM key object selections for a viewer (`key-objects`), or as NIfTI "
            "resampled in each disc's own plane (`disc-planes`). Repeat the option for several.",
        ),
    ] = None,
    neighbours: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Also export this many slices on each side of each pick."),
    ] = None,
    review: Annotated[bool, Option(help="Whether to write the review page, review.html.")] = True,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    finder: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A disc finder that you trained, as an ONNX file, in place of the shipped one.",
        ),
    ] = None,
    weights: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="The file of pretrained weights that --model was trained with, if that was a "
            "local file. Repeat the option for several.",
        ),
    ] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Option(help="Where the network of --model runs. `auto` takes a GPU if one works."),
    ] = "auto",
    overwrite: Annotated[
        bool,
        Option("--overwrite", help="Pick every study again, and replace the results in --out."),
    ] = False,
    allow_failed: Annotated[
        bool, Option("--allow-failed", help="Exit with status 0 even if some studies fail.")
    ] = False,
    cores: Cores = None,
) -> None:
    """Pick the slice through each disc from L1/L2 to L5/S1, in one study or thousands.

    The picks are written to selections.csv, and review.html shows them. With a model that was
    trained on pictures, this classifies a folder of pictures instead.
    """
    from midslice.cli.display.prediction import show_prediction
    from midslice.commands.predict import predict

    done = predict(
        path,
        out,
        model,
        method=method,
        at=at,
        labels=labels,
        exports=[name.value for name in export or []],
        neighbours=neighbours,
        review=review,
        params=params,
        sample_sheet=sample_sheet,
        finder=finder,
        weights=weights or [],
        device=device,
        overwrite=overwrite,
        workers=cores,
    )
    show_prediction(done)
    failed = done.statuses["failed"] or done.failed_exports
    raise typer.Exit(SOME_FAILED if failed and not allow_failed else 0)


@app.command(short_help="Show which studies and series would be used.")
def inspect(
    path: Scans,
    as_json: Annotated[
        bool, Option("--json", help="Print JSON, which lists every slice and skipped file.")
    ] = False,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    write_sample_sheet: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the patients and series that were chosen to this new CSV file. Correct "
            "it, and then give it as --sample-sheet.",
        ),
    ] = None,
    cores: Cores = None,
) -> None:
    """Show the studies that were found, the series chosen in each, and what was skipped and why.

    The output names your files and folders, so check it before you share it.
    """
    from midslice.cli.display.inspection import show_inspections
    from midslice.commands.inspect import inspect

    found = inspect(
        path,
        params=params,
        sample_sheet=sample_sheet,
        write_sample_sheet=write_sample_sheet,
        workers=cores,
    )
    show_inspections(found, as_json)


@app.command(short_help="Measure picks against your labels.")
def score(
    selections: Annotated[
        Path, Argument(metavar="PICKS", help="The output folder of predict, or its selections.csv.")
    ],
    labels: Annotated[
        Path, Option(metavar="FILE", help="A label table, such as one saved from the review page.")
    ],
    scans: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder of scans, if it has moved since predict read it."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also write report.html there, with its tables and figures."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the results as JSON.")] = False,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    cores: Cores = None,
) -> None:
    """Measure picks against labels: for all discs, by level and by scanner.

    For comparison, it also measures geometry, which takes the middle slice of each slab.
    """
    from midslice.cli.display.audit import show_json, show_score
    from midslice.commands.score import score

    measured = score(
        selections, labels, scans, cores, out=out, params=params, sample_sheet=sample_sheet
    )
    (show_json if as_json else show_score)(measured)


@app.command(short_help="Measure how well two readers agree.")
def agree(
    first: Annotated[Path, Argument(metavar="FIRST", help="One reader's label table.")],
    second: Annotated[Path, Argument(metavar="SECOND", help="The other reader's label table.")],
    scans: Annotated[
        Path, Option(metavar="DIR", help="The folder of scans that both tables refer to.")
    ],
    as_json: Annotated[
        bool, Option("--json", help="Print the results and the disagreements as JSON.")
    ] = False,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    cores: Cores = None,
) -> None:
    """Measure how well two readers' labels agree, and list the discs on which they differ."""
    from midslice.cli.display.audit import show_agreement, show_json
    from midslice.commands.agree import agree

    measured = agree(first, second, scans, params=params, sample_sheet=sample_sheet, workers=cores)
    (show_json if as_json else show_agreement)(measured)


@app.command(short_help="Write synthetic studies to try things on.")
def phantom(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    patients: Annotated[
        int, Option(min=1, max=20_000, metavar="N", help="How many patients to write.")
    ] = 50,
    seed: Annotated[int, Option(min=0, metavar="N", help="Another seed gives other patients.")] = 0,
    missing: Annotated[
        float,
        Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="The share of patients with a disc that is not scanned.",
        ),
    ] = 0,
    movement: Annotated[
        float,
        Option(
            min=0,
            max=20,
            metavar="MM",
            help="The most, in mm, that a patient moves between the sagittal and the axial series.",
        ),
    ] = 3,
    cores: Cores = None,
) -> None:
    """Write a cohort of synthetic DICOM studies, with their true labels in labels.csv."""
    from midslice.commands.phantom import phantom

    phantom(folder, patients=patients, seed=seed, missing=missing, movement=movement, workers=cores)
    print(f"Wrote {patients} synthetic patients and their labels to {folder}.")


@app.command(short_help="Start a project, to train a model or repeat a paper.")
def init(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The project's folder. No file in it is overwritten.")
    ],
    preset: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The settings to start from. `demo` trains a slice model, on synthetic scans "
            "until you name your own. `predict` picks the slices of an archive, `finder` trains "
            "the disc finder, and `pictures` compares four methods on your pictures. "
            "`slices-paper`, `bayes-paper`, `guided-paper` and `fuzzy-paper` each repeat a paper, "
            "and `bayes-demo`, `guided-demo` and `fuzzy-demo` are quick versions of the last "
            "three.",
        ),
    ] = "demo",
) -> None:
    """Start a project folder, with its settings in params.yaml and with git and DVC set up.

    You need a project to train a model, to repeat a paper or to run on a cluster, but not to pick
    slices with predict.
    """
    from midslice.commands.project import init

    init(folder, preset)
    print(f"Started {folder}. Edit its params.yaml, then run there: snakemake --cores 2")


@app.command(short_help="Remove a project's results of earlier settings.")
def clean(
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="List what would be removed, and remove nothing.")
    ] = False,
) -> None:
    """Remove the stored results that the present params.yaml no longer needs.

    Run it in a project's folder. A project keeps the results of earlier settings, so that going
    back to those costs nothing.
    """
    from midslice.commands.project import clean

    old = clean(dry_run)
    print(*old, f"{'Would remove' if dry_run else 'Removed'} {len(old)} results.", sep="\n")


@app.command(short_help="Register T1 and T2 slices into colour pictures.")
def composite(
    t1: Annotated[Path, Argument(metavar="T1", help="A folder of T1 slices.")],
    t2: Annotated[Path, Argument(metavar="T2", help="A folder of the matching T2 slices.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="A new folder for the pictures and registration.csv.")
    ],
    method: Annotated[
        Literal["fast", "paper"],
        Option(
            help="How to register. `paper` is the slower method of Natalia and colleagues (2022)."
        ),
    ] = "fast",
    cores: Cores = None,
) -> None:
    """Register each T2 slice to its T1 slice, and write the pair as one colour picture.

    These composites are what a trained slice model sees.
    """
    from midslice.commands.composite import TABLE, composite

    rows = composite(t1, t2, out, method, cores)
    failed = sum(row["status"] == "failed" for row in rows)
    print(f"Registered {len(rows) - failed} of {len(rows)} pairs. See {out / TABLE}.")
    raise typer.Exit(SOME_FAILED if failed else 0)
