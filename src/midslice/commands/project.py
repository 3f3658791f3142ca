"""Start a project folder, and clean one up."""

import os
import subprocess
import sys
from pathlib import Path

from midslice.errors import InputError
from midslice.files import as_path
from midslice.plan.layout import PARAMS, shipped
from midslice.settings.file import preset_text
from midslice.stages.cleaning import remove_old_results

COPIED = ("Snakefile", "dvc.yaml", "workflow/profiles/slurm/config.yaml")
GITIGNORE = """\
# Scans, labels and picks name patients, so git sees only what is listed here. Add your own code.
/*
!/.dvc/
!/.dvcignore
!/.gitignore
!/*.dvc
!/*.md
!/dvc.lock
!/dvc.yaml
!/params.yaml
!/Snakefile
!/workflow/
!/data/
/data/*
!/data/*.dvc
# DVC versions the results. Git keeps the two small summaries.
!/results/
/results/*
!/results/leaderboard.csv
!/results/metrics.json
"""
DVCIGNORE = "/private/\n/logs/\n/.midslice/\n/.snakemake/\n.partial-*\n.snakemake_timestamp\n"
DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


def init(folder: Path | str, preset: str = "demo") -> None:
    """Write a project's files, and start git and DVC in its folder.

    Args:
        folder: The project's folder. No file in it is overwritten.
        preset: The name of the settings to start from.
    """
    folder = as_path(folder)
    files = {name: shipped(name).read_text() for name in COPIED} | {
        PARAMS.name: preset_text(preset),
        ".gitignore": GITIGNORE,
        ".dvcignore": DVCIGNORE,
    }
    if taken := [name for name in (*files, ".dvc") if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already holds {', '.join(taken)}. Nothing was written.")
    (folder / "data").mkdir(parents=True, exist_ok=True)
    _run(folder, "git", "init", "--quiet")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    _run(folder, sys.executable, "-P", "-m", "dvc", "init", "--quiet")
    (folder / ".dvc/config").write_text(DVC_CONFIG)


def _run(folder: Path, *command: str) -> None:
    environment = {**os.environ, "DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")


def clean(dry_run: bool = False) -> list[Path]:
    """Remove the current folder's stored results that its params.yaml no longer needs.

    Args:
        dry_run: Whether only to list them.
    """
    if not PARAMS.exists():
        raise InputError(f"There is no {PARAMS} here. Run clean in the folder of a project.")
    return remove_old_results(dry_run)
