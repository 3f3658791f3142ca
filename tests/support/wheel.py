"""The package as a user gets it."""

import sys

from tests.support.generated import ROOT
from tests.support.projects import run


def install_wheel(folder):
    """Builds a wheel, and gives the empty folder into which it was installed, with nothing else."""
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    alone = ("--no-deps", "--no-index", "--no-compile", "--disable-pip-version-check")
    site, (wheel,) = folder / "site", folder.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", *alone, "--target", site, wheel)
    return site
