"""Keys of the code that computes a result, found by following imports without running them."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from midslice.files import file_digest, key_of

PACKAGE = Path(__file__).parents[1]
# The libraries that decide numbers, by import name.
DISTRIBUTIONS = {
    "gdcm": "python-gdcm",
    "imagecodecs": "imagecodecs",
    "matplotlib": "matplotlib",
    "numba": "numba",
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "pandas": "pandas",
    "PIL": "pillow",
    "pydicom": "pydicom",
    "scipy": "scipy",
    "SimpleITK": "simpleitk",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "timm": "timm",
    "torch": "torch",
    "torchvision": "torchvision",
}
# These modules only declare values, and a key already holds the values that its job uses.
# Leaving them out means that a new catalogue entry or cost estimate recomputes nothing.
DECLARATIONS = re.compile(
    r"midslice\.((backbones|datasets|learners|reduction|training)\.catalogue|stages\.\w+\.jobs)"
)
IMPORT_STRING = re.compile(r"(midslice(?:\.\w+)+)(?::[\w.]+)?")


class Module(NamedTuple):
    digests: dict[Path, str]
    """Of its syntax tree, and of each data file that it names."""
    imports: list[str]


@cache
def code_key(target: str) -> str:
    """Changes with any code, data file or library that `module` or `module:name` needs.

    Comments, docstrings and layout do not count.
    """
    libraries = {name.partition(".")[0] for name in _reached(target)} & DISTRIBUTIONS.keys()
    return key_of(_digests(target), {library: _release(library) for library in libraries})


@cache
def installed_key() -> str:
    """Changes with any byte of the package. It is coarser than `code_key`, but parses nothing."""
    digests = {_name(file): file_digest(file) for file in _files_in(PACKAGE)}
    return key_of(digests, [_release(library) for library in ("numpy", "onnxruntime", "pydicom")])


def sources(target: str) -> dict[str, str]:
    """The SHA-256 of each file in a code key, by which a job notices an edit during the run."""
    return {name: _file_digest(PACKAGE / name) for name in _digests(target)}


_file_digest = cache(file_digest)


@cache
def _digests(target: str) -> dict[str, str]:
    modules = map(_read, _reached(target))
    return {_name(file): digest for module in modules for file, digest in module.digests.items()}


@cache
def _reached(target: str) -> frozenset[str]:
    reached, waiting = set(), [target.partition(":")[0]]
    while waiting:
        name = waiting.pop()
        if name and name not in reached:
            reached.add(name)
            # Importing a module runs its package's __init__.py first.
            waiting += [name.rpartition(".")[0], *_read(name).imports]
    return frozenset(reached)


@cache
def _read(name: str) -> Module:
    package, *parts = name.split(".")
    base = PACKAGE.joinpath(*parts)
    file = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
    if package != "midslice" or DECLARATIONS.fullmatch(name) or not file.is_file():
        return Module({}, [])
    tree = ast.parse(file.read_bytes())
    imports, texts = [], set()
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = filter(_runs, body)
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
    imports += [found[1] for found in map(IMPORT_STRING.fullmatch, texts) if found]
    digests = {data: _file_digest(data) for data in _data_files(file, texts)}
    digests[file] = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
    # The top level names the whole public interface, but imports each part only when it is used.
    return Module(digests, imports if parts else [])


def _runs(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return False
    return True


def _data_files(module: Path, texts: set[str]) -> Iterator[Path]:
    """The files and folders beside a module that share its name, or that its text names."""
    named = {text.partition("/")[0] for text in texts}
    for path in _data_in(module.parent):
        if path.stem == module.stem or path.name in named:
            yield from _files_in(path) if path.is_dir() else [path]


@cache
def _data_in(folder: Path) -> list[Path]:
    return [p for p in folder.iterdir() if p.suffix != ".py" and not (p / "__init__.py").exists()]


def _files_in(folder: Path) -> list[Path]:
    return [p for p in folder.rglob("*") if p.parent.name != "__pycache__" and p.is_file()]


def _name(file: Path) -> str:
    return file.relative_to(PACKAGE).as_posix()


@cache
def _release(library: str) -> str:
    return ".".join(version(DISTRIBUTIONS[library]).split(".")[:2])
