"""Lists of names in params.yaml, checked against their catalogues."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any

from midslice.backbones.catalogue import backbone_entry
from midslice.errors import InputError


def suggestion(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name.lower(), known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."


def known_backbone(name: str) -> None:
    try:
        for part in name.split("+"):
            backbone_entry(part)
    except InputError as error:
        raise ValueError(str(error)) from None


def names_from(
    everything: Collection[str],
    check: Callable[[str], None] | None = None,
    may_be_empty: bool = False,
) -> Callable[[Any], list[str]]:
    """A validator for `all`, one name, or a list of names."""

    def validate(given: Any) -> list[str]:
        listed = given.split(",") if isinstance(given, str) else given
        if not isinstance(listed, list) or not (listed or may_be_empty):
            raise ValueError("give a list of names, or all")
        names = [str(name).strip() for name in listed]
        names = [name if "timm:" in name else name.lower() for name in names]
        if names == ["all"]:
            return list(everything)
        for name in names:
            if check:
                check(name)
            elif name not in everything:
                raise ValueError(f"{name} is unknown. {suggestion(name, everything)}")
        return list(dict.fromkeys(names))

    return validate
