"""What wrote a report, and the papers that it rests on."""

import json
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import distribution, version
from pathlib import Path

from midslice import __version__
from midslice.evaluation.outcomes import WRONG_LEVEL_MM
from midslice.report.words import counted, joined

CITATIONS = {
    "features": "Natalia F, Young JC, Afriliana N, Meidia H, Yunus RE, Sudirman S. Automated "
    "selection of mid-height intervertebral disc slice in traverse lumbar spine MRI using a "
    "combination of deep learning feature and machine learning classifier. PLOS ONE, 2022. "
    "doi:10.1371/journal.pone.0261659",
    "bayes": "Abu M, Zahri NAH, Amir A, Ismail MI, Yaakub A, Anwar SA, Ahmad MI. A comprehensive "
    "performance analysis of transfer learning optimization in visual field defect "
    "classification. Diagnostics, 2022. doi:10.3390/diagnostics12051258",
    "guided": "Wanjiku RN, Nderu L, Kimwele M. Improved transfer learning using textural features "
    "conflation and dynamically fine-tuned layers. PeerJ Computer Science, 2023. "
    "doi:10.7717/peerj-cs.1601",
    "fuzzy": "Cordero-Martínez R, Sánchez D, Melin P. Adjustment of convolutional and hidden "
    "layers using type-1 fuzzy logic applied to diabetic retinopathy classification. Computación "
    "y Sistemas, 2024. doi:10.13053/cys-28-2-5029",
}
INTERVAL_SHAPES = (
    "Shares have Wilson intervals at the effective sample size, and mean errors have gamma "
    "intervals. Each allows for one further patient whose results are all wrong."
)
OUTCOMES = (
    "The main outcome was the share of discs whose pick was the labelled slice, and a disc with no "
    f"pick counted as a miss. A pick more than {WRONG_LEVEL_MM:g} mm from the labelled slice "
    "counted as a wrong level."
)
FINDER = (
    "The disc finder is a convolutional network that locates and names the discs on the sagittal "
    "series."
)
HOLM = "Differences are paired, and their p-values are adjusted for their number by Holm's method."
MOST_SCANNERS_NAMED = 6


def stamp(project: Path | None = None) -> str:
    """Today's date, the version, and the commits of midslice and the project where known."""
    text = f"Written on {datetime.now(UTC):%Y-%m-%d} by midslice {__version__}"
    own = _own_commit()
    if own:
        text += f", commit {own}"
    if project and (commit := _commit(project)) and commit != own:
        text += f", in a project at commit {commit}"
    return f"{text}."


def versions(*packages: str) -> str:
    return joined(f"{package} {version(package)}" for package in packages)


def scanners_sentence(scanners: Iterable[str]) -> str:
    """From one name per study."""
    counts = Counter(scanner or "an unnamed scanner" for scanner in scanners).most_common()
    named = [f"{name} ({counted(count, 'study')})" for name, count in counts[:MOST_SCANNERS_NAMED]]
    if others := counts[MOST_SCANNERS_NAMED:]:
        named.append(counted(len(others), "other scanner"))
    return f"The scans came from {joined(named)}."


def _own_commit() -> str:
    source = json.loads(distribution("midslice").read_text("direct_url.json") or "{}")
    return source.get("vcs_info", {}).get("commit_id", "")[:7] or _commit(Path(__file__).parents[3])


def _commit(folder: Path) -> str:
    if not ((folder / ".git").exists() and shutil.which("git")):
        return ""
    command = ["git", "describe", "--always", "--exclude=*", "--dirty= with changes"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip()
