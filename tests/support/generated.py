"""The files that `make docs` writes from the settings' models and from the source."""

import inspect
import re
import textwrap
from enum import EnumType
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import typer.main

import midslice
from midslice.batch.result import Prediction
from midslice.cli.arguments import app
from midslice.commands.agree import Agreement
from midslice.commands.score import Score
from midslice.prediction.study import PickedSlice, StudyPicks
from midslice.scans.study import Study
from midslice.settings.file import flow, preset_text
from midslice.settings.project import Settings

ROOT = Path(__file__).parents[2]
OPENING = """# Settings

These are the keys of `params.yaml`, with their defaults. A key that is left out takes its default,
and an unknown one is an error. Relative paths start at the project folder.
`midslice init DIR --preset NAME` writes all of them, with these words as comments.
"""
DOCUMENTED_MEMBER = re.compile(
    r'^(    @(?:cached_)?property\n)?    (def )?([a-z]\w*)[:(].*\n +"""((?s:.*?))"""', re.MULTILINE
)
INTERNAL = {"around", "doubted", "earlier_pseudonyms", "evidence", "refused", "saw_sagittal"}


def words(text):
    return " ".join((text or "").split())


def settings_page():
    lines = [OPENING.rstrip()]
    for name, section in Settings():
        lines += ["", f"## {name}", "", words(type(section).__doc__), ""]
        lines += ["| Key | Default | Meaning |", "|---|---|---|"]
        for key, value in section.model_dump(mode="json").items():
            default = f"`{flow(value)}`" if len(flow(value)) < 100 else "see `params.yaml`"
            meaning = words(type(section).model_fields[key].description)
            lines.append(f"| `{key}` | {default} | {meaning} |")
    return "\n".join(lines) + "\n"


def choices_of(hint):
    if isinstance(hint, EnumType):
        return list(hint)
    if get_origin(hint) is Literal:
        return get_args(hint)
    return [choice for part in get_args(hint) for choice in choices_of(part)]


def commands_page():
    group = typer.main.get_command(app)
    lines = ["# Commands", "", "`midslice COMMAND --help` prints the same text.", "", group.epilog]
    for name, command in group.commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        usage = " ".join(["midslice", name, *(p.metavar for p in arguments)])
        lines += ["", f"## {name}", "", words(command.help), "", f"    {usage} [OPTIONS]", ""]
        lines += ["| Argument or option | Default | Meaning |", "|---|---|---|"]
        for parameter in command.params:
            names = [*parameter.opts, *parameter.secondary_opts]
            if parameter in arguments:
                names = [parameter.metavar]
            elif parameter.metavar:
                names = [f"{name} {parameter.metavar}" for name in names]
            hint = get_type_hints(command.callback)[parameter.name]
            choices = ", ".join(f"`{choice}`" for choice in choices_of(hint))
            unset = parameter.default is None or parameter.default is False
            default = (
                "required" if parameter.required else "" if unset else f"`{parameter.default}`"
            )
            unnamed = [c for c in choices_of(hint) if f"`{c}`" not in parameter.help]
            meaning = words(parameter.help) + (f" It is one of {choices}." if unnamed else "")
            lines.append(f"| {', '.join(f'`{name}`' for name in names)} | {default} | {meaning} |")
    return "\n".join(lines) + "\n"


def described(thing):
    """A docstring as Markdown, with its arguments as a list."""
    text = re.sub(r"^(Args|Returns|Raises):$", r"**\1**\n", inspect.getdoc(thing), flags=re.M)
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.M)
    return re.sub(r"^    (?=\S)", "", re.sub(r"^ {8}", "  ", text, flags=re.M), flags=re.M)


def api_page():
    lines = ["# Python reference", "", "[Using midslice from Python](python.md) has examples."]
    for name in ("read_studies", "pick", "predict", "load_model", "score", "agree"):
        function = getattr(midslice, name)
        signature = inspect.signature(function)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        call = signature.replace(parameters=bare, return_annotation=signature.empty)
        usage = textwrap.fill(f"midslice.{name}{call}", 96, subsequent_indent="    ")
        lines += ["", f"## {name}", "", textwrap.indent(usage, "    "), "", described(function)]
    for kind in (Study, StudyPicks, PickedSlice, Prediction, Score, Agreement):
        lines += ["", f"## {kind.__name__}", "", described(kind), ""]
        lines += ["| Attribute | Meaning |", "|---|---|"]
        source = "".join(inspect.getsource(base) for base in kind.__mro__[-2::-1])
        for is_property, is_function, name, text in DOCUMENTED_MEMBER.findall(source):
            if name not in INTERNAL:
                call = "()" if is_function and not is_property else ""
                lines.append(f"| `{name}{call}` | {words(text)} |")
    return "\n".join(lines) + "\n"


def generated():
    return {
        ROOT / "params.yaml": preset_text("demo"),
        ROOT / "docs/settings.md": settings_page(),
        ROOT / "docs/commands.md": commands_page(),
        ROOT / "docs/api.md": api_page(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
