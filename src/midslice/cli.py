"""The `midslice` command. Each subcommand imports what it needs, so that help is instant."""

import json
import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from midslice import __version__
from midslice.errors import InputError
from midslice.parallel import use_one_thread

SOME_FAILED = 1
REFUSED = 2

app = typer.Typer(
    help="Pick the mid-height disc slices of lumbar spine MRI. For research, not diagnosis.",
    epilog="Exit status: 0 if all went well, 1 if predict or composite failed on some of the "
    "input, 2 if nothing could be done.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Cores = Annotated[int | None, Option(min=1, help="Processes to use; all cores if not given.")]
Params = Annotated[
    Path | None, Option(help="A params.yaml whose `reading` section says how to recognise series.")
]
SampleSheet = Annotated[
    Path | None, Option(help="A table that states studies' patients and series, over every guess.")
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


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    preset: Annotated[
        str,
        Option(
            help="demo, slices-paper, pictures, or bayes-, guided- or fuzzy- with demo or paper."
        ),
    ] = "demo",
) -> None:
    """Start a project folder, with git and DVC."""
    from midslice.commands import project

    project.init(folder, preset)
    print(f"Started {folder}. Edit its params.yaml, then run there: snakemake --cores 2")


@app.command()
def phantom(
    folder: Annotated[Path, Argument(metavar="DIR")],
    patients: Annotated[int, Option(min=1, max=20_000, help="How many.")] = 50,
    seed: Annotated[int, Option(min=0, help="Another seed gives other patients.")] = 0,
    missing: Annotated[
        float, Option(min=0, max=1, help="The share of patients with a disc not scanned.")
    ] = 0,
    movement: Annotated[
        float,
        Option(
            min=0,
            max=20,
            help="The most, in mm, that a patient moves between the sagittal and the axial series.",
        ),
    ] = 3,
    cores: Cores = None,
) -> None:
    """Write a synthetic DICOM cohort and its labels."""
    from midslice.batch.folder import check_empty
    from midslice.phantom.cohort import write_cohort

    check_empty(folder)
    write_cohort(folder, patients, seed, missing, cores, movement)
    print(f"Wrote {patients} synthetic patients and their labels to {folder}.")


@app.command()
def inspect(
    path: Path,
    as_json: Annotated[bool, Option("--json", help="List every pair and skipped file.")] = False,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    write_sample_sheet: Annotated[
        Path | None,
        Option(help="Write the patients and series chosen to this new CSV file, for editing."),
    ] = None,
    cores: Cores = None,
) -> None:
    """Show the studies found, the series chosen, and what was skipped and why."""
    from midslice.commands.inspect import inspect as show
    from midslice.commands.reading import reading_from
    from midslice.progress import shown_map
    from midslice.scans.find import read_studies

    headers = partial(shown_map, workers=cores, title="Batches of headers")
    studies = read_studies(path, reading_from(params, sample_sheet), map=headers)
    show(studies, as_json, write_sample_sheet)


@app.command()
def composite(
    t1: Path,
    t2: Path,
    out: Annotated[Path, Option(help="A new folder.")],
    method: Annotated[Literal["fast", "paper"], Option(help="How to register.")] = "fast",
    cores: Cores = None,
) -> None:
    """Register two folders of slices, and write a picture of each pair."""
    from midslice.commands.composite import composite as write_composites

    rows = write_composites(t1, t2, out, method, cores)
    failed = sum(row["status"] == "failed" for row in rows)
    print(f"Registered {len(rows) - failed} of {len(rows)} pairs. See {out / 'registration.csv'}.")
    raise typer.Exit(SOME_FAILED if failed else 0)


@app.command()
def predict(
    path: Annotated[Path, Argument(help="A study, or a folder or archive of many. Only read.")],
    out: Annotated[Path, Option(help="A new folder, or that of an earlier run to add to.")],
    model: Annotated[
        Path | None, Option(help="The folder of a model that you trained, such as results/model.")
    ] = None,
    method: Annotated[
        Literal["sagittal", "geometry", "model"] | None,
        Option(
            help="sagittal finds the discs on the sagittal series, and is the default without "
            "--model. geometry takes the middle of each slab, and looks at no image."
        ),
    ] = None,
    at: Annotated[
        Literal["centre", "canal"],
        Option(help="Pick the slice through each disc's centre, or through its back edge."),
    ] = "centre",
    labels: Annotated[
        Path | None,
        Option(help="Reviewed labels, which replace the picks in the table and in every export."),
    ] = None,
    export: Annotated[
        list[Export] | None,
        Option(help="Also write the picks in this form. Give it once for each."),
    ] = None,
    neighbours: Annotated[
        int | None, Option(min=0, help="Export this many slices on each side of a pick with it.")
    ] = None,
    review: Annotated[bool, Option(help="Write the review page.")] = True,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    finder: Annotated[Path | None, Option(help="Your own weights for the finder.")] = None,
    weights: Annotated[
        list[Path] | None, Option(help="Pretrained weights, if the model used a local file.")
    ] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Option(help="Where a model's network runs. auto takes a GPU if there is one."),
    ] = "auto",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace another run's results in --out.")
    ] = False,
    allow_failed: Annotated[
        bool, Option("--allow-failed", help="Exit with status 0 even if some studies fail.")
    ] = False,
    cores: Cores = None,
) -> None:
    """Pick the slice through each disc, in one study or thousands; or classify pictures."""
    from midslice.commands.display import show_prediction
    from midslice.commands.predict import predict as run

    done = run(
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


@app.command()
def score(
    selections: Annotated[
        Path, Argument(help="The output folder of predict, or its selections.csv.")
    ],
    labels: Annotated[Path, Option(help="A label table, such as the review page saves.")],
    scans: Annotated[Path | None, Option(help="The predicted folder, if it has moved.")] = None,
    out: Annotated[
        Path | None, Option(help="A folder for report.html, with its tables and figures.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    cores: Cores = None,
) -> None:
    """Measure picks against labels, by level and scanner, beside geometry."""
    from midslice.commands.audit_display import show_score
    from midslice.commands.score import score as measure

    measured = measure(
        selections, labels, scans, cores, out=out, params=params, sample_sheet=sample_sheet
    )
    if as_json:
        print(json.dumps(vars(measured), indent=2))
    else:
        show_score(measured)


@app.command()
def agree(
    first: Annotated[Path, Argument(help="One reader's label table.")],
    second: Annotated[Path, Argument(help="The other reader's label table.")],
    scans: Annotated[Path, Option(help="The folder of scans that both tables refer to.")],
    as_json: Annotated[
        bool, Option("--json", help="Print the figures and the disagreements as JSON.")
    ] = False,
    params: Params = None,
    sample_sheet: SampleSheet = None,
    cores: Cores = None,
) -> None:
    """Measure how well two readers agree, and list where they do not."""
    from midslice.commands.agree import agree as measure
    from midslice.commands.audit_display import show_agreement

    measured = measure(
        first, second, scans, params=params, sample_sheet=sample_sheet, workers=cores
    )
    if as_json:
        print(json.dumps(vars(measured), indent=2))
    else:
        show_agreement(measured)


@app.command()
def clean(
    dry_run: Annotated[bool, Option("--dry-run", "-n", help="Only list them.")] = False,
) -> None:
    """Remove this project's stored results that params.yaml no longer names."""
    from midslice.commands import project

    old = project.clean(dry_run)
    print(*old, f"{'Would remove' if dry_run else 'Removed'} {len(old)} results.", sep="\n")


def main() -> None:
    use_one_thread()
    try:
        app()
    except (InputError, OSError) as error:
        file = getattr(error, "filename", None)
        cause = f"{file}: {error.strerror}." if isinstance(error, OSError) and file else error
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(REFUSED)
