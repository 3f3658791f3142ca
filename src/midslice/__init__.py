"""Pick the mid-height disc slices of lumbar spine MRI.

>>> studies = midslice.read_studies("scans")
>>> picks = midslice.pick(studies[0])
>>> picks["L4/L5"].image, picks["L4/L5"].affine
>>> midslice.predict("scans", "picks").to_frame()
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from midslice.commands.agree import agree
    from midslice.commands.predict import pick, predict
    from midslice.commands.reading import read_studies
    from midslice.commands.score import score
    from midslice.errors import InputError
    from midslice.model.trained import load_model

__version__ = "0.2.0"
__all__ = ["InputError", "agree", "load_model", "pick", "predict", "read_studies", "score"]

# Each is imported when it is first used, so that `import midslice` is instant.
_MODULES = {
    "InputError": "errors",
    "agree": "commands.agree",
    "load_model": "model.trained",
    "pick": "commands.predict",
    "predict": "commands.predict",
    "read_studies": "commands.reading",
    "score": "commands.score",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'midslice' has no attribute {name!r}")
        return getattr(import_module(f"midslice.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
