"""The `midslice` command: `arguments` parses, `commands` does the work, and `display` prints."""

import sys

from midslice.cli.arguments import app
from midslice.errors import InputError
from midslice.parallel import use_one_thread

REFUSED = 2


def main() -> None:
    use_one_thread()
    try:
        app()
    except (InputError, OSError) as error:
        file = getattr(error, "filename", None)
        cause = f"{file}: {error.strerror}." if isinstance(error, OSError) and file else error
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(REFUSED)
