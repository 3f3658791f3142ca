"""Read params.yaml, and write it with a comment on every key."""

import io
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError

from midslice.errors import InputError
from midslice.settings.names import suggestion
from midslice.settings.project import Settings

PRESETS = Path(__file__).parents[1] / "presets"
LARGEST_FILE_BYTES = 1_000_000
LINE_LENGTH = 100


def read_settings(path: Path) -> Settings:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(
                f"{path} is over {LARGEST_FILE_BYTES:,} bytes, which is too large for a file of "
                "settings."
            )
        # YAML 1.2, as DVC reads it. A key given twice is an error.
        content = YAML(typ="safe", pure=True).load(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except DuplicateKeyError as error:
        key = error.problem.removeprefix("found duplicate key ").partition(" with value")[0]
        raise InputError(
            f"{path} has the key {key} twice, the second time on line "
            f"{error.problem_mark.line + 1}. Put your values at the first, and delete the second."
        ) from None
    except YAMLError as error:
        cause = str(error).split("\n\nTo suppress")[0].strip()
        advice = "Near there, check the indentation, and that a space follows each colon."
        raise InputError(f"{path} is not valid YAML (in UTF-8): {cause}\n{advice}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. It needs sections such as data: and grid:.")
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        lines = [f"  {_explain(problem)}" for problem in error.errors()]
        raise InputError("\n".join([f"{path} needs mending:", *lines])) from None


def _explain(problem: ErrorDetails) -> str:
    *parents, _ = problem["loc"] or [""]
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        section: Any = Settings.model_fields[str(parents[0])].annotation if parents else Settings
        return (
            f"{key} is not a setting. {suggestion(str(problem['loc'][-1]), section.model_fields)}"
        )
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    if problem["type"] == "model_type":
        return f"{key} is a section, and needs indented keys below it."
    return f"{key}: {problem['msg']}, not {problem['input']!r}."


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def preset_text(name: str) -> str:
    """The complete params.yaml of a preset, whose own file holds what differs from the defaults."""
    if name not in preset_names():
        raise InputError(f"There is no preset {name}. {suggestion(name, preset_names())}")
    path = PRESETS / f"{name}.yaml"
    heading = path.read_text().splitlines()[0]
    return "\n".join([heading, *_sections(read_settings(path))]) + "\n"


def _sections(settings: Settings) -> Iterator[str]:
    for name, section in settings:
        yield ""
        yield from _comment(type(section).__doc__, "")
        yield f"{name}:"
        for key, value in section.model_dump(mode="json").items():
            yield from _comment(type(section).model_fields[key].description, "  ")
            yield from _setting(key, value)


def _comment(text: str | None, indent: str) -> list[str]:
    prefix = f"{indent}# "
    words = " ".join((text or "").replace("`", "").split())
    return textwrap.wrap(words, LINE_LENGTH, initial_indent=prefix, subsequent_indent=prefix)


def _setting(key: str, value: Any) -> list[str]:
    line = f"  {key}: {flow(value)}"
    if len(line) <= LINE_LENGTH:
        return [line]
    if isinstance(value, dict):
        return [f"  {key}:", *(f"    {flow(name)}: {flow(item)}" for name, item in value.items())]
    return [f"  {key}:", *(f"    - {flow(item)}" for item in value)]


def flow(value: Any) -> str:
    """A value as YAML on one line."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, LARGEST_FILE_BYTES
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump([value], text)
    return text.getvalue().strip()[1:-1]
