"""Lines on the terminal. Users' text is never read as markup."""

from rich.console import Console

from midslice.errors import listed

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str, style: str | None = None) -> None:
    # A file name may hold control characters, or bytes that are no text.
    console.print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style=style)


def show_list(heading: str, lines: list[str]) -> None:
    if lines:
        say(listed(heading, lines))
