"""An audit's report in a folder. Only files of an earlier report, still unedited, are replaced."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from midslice.batch.folder import remove_written
from midslice.errors import InputError
from midslice.files import file_digest, json_bytes, read_json, write_whole

DIGESTS = ".report.json"


def write_report(out: Path, files: Mapping[str, bytes]) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder for the report.")
    known: dict[str, list[str]] = read_json(out / DIGESTS) if (out / DIGESTS).exists() else {}
    present = {name for name in (*known, *files) if (out / name).is_file()}
    ours = {name for name in present if file_digest(out / name) in known.get(name, ())}
    if in_the_way := sorted(files.keys() & present - ours):
        raise InputError(
            f"{out / in_the_way[0]} was edited, or is not from an earlier audit, and this report "
            "would replace it. Move it, or give another folder."
        )
    remove_written(out, ours - files.keys())
    # The old digests stay valid, in case this run is killed before their files are replaced.
    digests = {
        name: [*known.get(name, []), hashlib.sha256(content).hexdigest()]
        for name, content in files.items()
    }
    write_whole(out / DIGESTS, json_bytes(digests))
    for name, content in files.items():
        write_whole(out / name, content)
