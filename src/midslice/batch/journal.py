"""What is kept of each finished study, so that no later run does its work again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError, computed_field

from midslice.export.catalogue import Export
from midslice.files import file_digest, key_of, read_json
from midslice.prediction.findings import Findings


class Mark(NamedTuple):
    """A file as it was written. The time only saves reading the files that nobody touched."""

    modified_ns: int
    digest: str

    @classmethod
    def of(cls, file: Path) -> "Mark":
        return cls(file.stat().st_mtime_ns, file_digest(file))

    def fits(self, file: Path) -> bool:
        return file.stat().st_mtime_ns == self.modified_ns or file_digest(file) == self.digest


class Written(BaseModel):
    """One output of one study."""

    key: str
    """Of all that it depends on, beside the study's files."""
    files: list[str] = []
    """Relative to the output folder."""
    marks: dict[str, Mark] = {}
    """Of an export's files, which a user may edit."""
    content: Any = None
    """A card of the review page, or an export's rows of its manifest."""
    problem: str = ""

    def holds(self, key: str, out: Path) -> bool:
        whole = all((out / name).is_file() for name in self.files)
        return self.key == key and whole and not self.problem


class StudyEntry(BaseModel):
    findings: Findings
    skipped: list[tuple[str, str]] = []
    """Each unused file, with the reason."""
    card: Written | None = None
    exports: dict[Export, Written] = {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def wrote(self) -> list[str]:
        outputs = filter(None, [self.card, *self.exports.values()])
        return [name for output in outputs for name in output.files]


def read_record(file: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged, as after a power cut. Its work is then redone."""
    try:
        record = read_json(file)
    except (FileNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def recall(entry: Path) -> StudyEntry | None:
    try:
        return StudyEntry.model_validate(read_record(entry))
    except ValidationError:
        return None


def key_of_files(files: Iterable[Path], *more: object) -> str:
    """It changes whenever one of the files does, even if its size and date were put back."""
    return key_of(more, [(str(file), *_mark(file)) for file in dict.fromkeys(files)])


def _mark(file: Path) -> tuple[int, ...]:
    try:
        stat = file.stat()
    except OSError:
        return ()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
