"""A code key changes with all that runs, and with nothing else."""

import pytest

from midslice.plan import code

FILES = {
    "__init__.py": "",
    "stage.py": 'from midslice.tools import add\nREADER = "midslice.reader:read"\n',
    "reader.py": "",
    "unused.py": "",
    "tools/__init__.py": "",
    "tools/add.py": 'def add(a):\n    """Old."""\n    return a + load("network.onnx")\n',
    "tools/network.onnx": "weights",
    "tools/notes.txt": "",
}


def forget():
    for function in vars(code).values():
        getattr(function, "cache_clear", lambda: None)()


@pytest.mark.parametrize(
    ("name", "text", "counts"),
    [
        ("tools/add.py", "# New.\ndef add(a):\n\n    return (a + load('network.onnx'))", False),
        ("unused.py", "x = 1", False),
        ("tools/notes.txt", "new", False),
        ("tools/add.py", "def add(a):\n    return a - load('network.onnx')", True),
        ("__init__.py", "x = 1", True),
        ("tools/__init__.py", "x = 1", True),
        ("reader.py", "x = 1", True),
        ("tools/network.onnx", "other weights", True),
    ],
)
def test_an_edit(tmp_path, monkeypatch, request, name, text, counts):
    monkeypatch.setattr(code, "PACKAGE", tmp_path)
    request.addfinalizer(forget)
    (tmp_path / "tools").mkdir()
    keys = []
    for files in (FILES, {name: text}):
        for path, content in files.items():
            (tmp_path / path).write_text(content)
        forget()
        keys.append((code.code_key("midslice.stage"), code.installed_key()))

    assert (keys[0][0] != keys[1][0]) == counts
    assert keys[0][1] != keys[1][1]


def test_a_stage_covers_the_code_that_computes_and_no_other():
    register = code.sources("midslice.stages.register.run")
    assert {"imaging/bias.py", "scans/readers/dicom/pixels.py"} <= register.keys()
    assert "report/assets/page.html" in code.sources("midslice.stages.report.run")
    search = code.sources("midslice.stages.search.run")
    assert not any("report" in name or "trees" in name for name in search)
