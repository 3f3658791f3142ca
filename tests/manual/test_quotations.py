"""What the manual quotes from the source is still there."""

import ast
import re

from tests.support.generated import ROOT
from tests.support.manual import prose

SOURCE = ROOT / "src/midslice"


def strings_in(path):
    """Without docstrings. An f-string comes as the pieces between its values."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [value for value in constants if isinstance(value, str)]


def test_each_message_on_the_troubleshooting_page_is_in_the_source():
    by_file = ["\n".join(strings_in(path)) for path in SOURCE.rglob("*.py")]
    cells = re.findall(r"^\| (`.*?`) \|", prose("docs/troubleshooting.md"), re.MULTILINE)
    messages = re.findall(r"`(.*?)`", " ".join(cells))

    def is_found(message):
        pieces = [piece.strip() for piece in message.split("…")]
        return any(all(piece in text for piece in pieces) for text in by_file)

    assert len(messages) > 40
    assert [message for message in messages if not is_found(message)] == []


def test_each_file_and_class_on_the_architecture_page_exists():
    text = prose("docs/architecture.md")
    paths = re.findall(r"`(?!src/)([a-z]+/(?:[\w/]+(?:/|\.py))?)`", text)
    classes = re.findall(r"`([A-Z][a-z]\w+)`", text)
    source = "".join(path.read_text() for path in SOURCE.rglob("*.py"))

    assert len(paths) > 40 and len(classes) > 10
    assert [path for path in paths if not (SOURCE / path).exists()] == []
    assert [name for name in classes if not re.search(rf"^class {name}\b", source, re.M)] == []
