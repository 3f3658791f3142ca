"""Find a network's pretrained weights, downloading them the first time."""

from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlretrieve

from midslice.backbones.catalogue import PINS, Pin, backbone_name
from midslice.entries import Entry
from midslice.errors import InputError
from midslice.files import file_digest, replacing

HUB_FILE = "model.safetensors"
ALEXNET_URL = "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"


def fetch_weights(entry: Entry, weights_file: Path | None) -> Path:
    """The user's file if given, else the published weights. A cached copy needs no network."""
    name = backbone_name(entry)
    if weights_file is not None:
        if not weights_file.is_file():
            raise InputError(f"{weights_file}: no such file (features.weights, for {name}).")
        return weights_file
    pin = PINS.get(entry.options["name"])
    cause = "the file that came has another checksum"
    try:
        for path in _copies(entry.options["name"], pin):
            if not pin or file_digest(path).startswith(pin.sha256):
                return path
    except InputError:
        raise
    except Exception as error:  # The HTTP libraries' errors, such as a proxy's, share no base.
        cause = type(error).__name__
    raise InputError(
        f"The pretrained weights of {name} are not cached and could not be downloaded "
        f"({cause}). Get them elsewhere, as safetensors or a PyTorch state dict "
        "from timm or torchvision, and name the file in params.yaml:\n"
        f'  features:\n    weights:\n      "{name}": path/to/file'
    )


def _copies(name: str, pin: Pin | None) -> Iterator[Path]:
    """The cached copies, and then fresh downloads."""
    if name == "alexnet":
        yield from _from_url(ALEXNET_URL)
        return
    # Nearly all of timm's weights are here. Looking first saves seconds of importing timm.
    repository, file = f"timm/{name}", HUB_FILE
    if not pin and not any(_cached(repository, file, [None])):
        from midslice.backbones.network import timm_config

        config = timm_config(name)
        if not config.hf_hub_id:
            if not (isinstance(config.url, str) and config.url):
                raise FileNotFoundError(f"timm publishes no weights for {name}")
            yield from _from_url(config.url)
            return
        repository, file = config.hf_hub_id, config.hf_hub_filename or HUB_FILE

    from huggingface_hub import hf_hub_download

    # Mirrors often serve only the main branch, so the pinned commit is asked for second.
    revisions: list[str | None] = [None, pin.revision] if pin else [None]
    cached = list(_cached(repository, file, revisions))
    yield from cached
    for revision in revisions:
        yield Path(
            hf_hub_download(repository, file, revision=revision, force_download=bool(cached))
        )


def _cached(repository: str, file: str, revisions: list[str | None]) -> Iterator[Path]:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repository, file, revision=one) for one in revisions)
    return (Path(path) for path in found if isinstance(path, str))


def _from_url(url: str) -> Iterator[Path]:
    """Cached where torchvision and timm keep theirs."""
    from torch import hub

    path = Path(hub.get_dir(), "checkpoints", url.rpartition("/")[2])
    if path.exists():
        yield path
    with replacing(path) as partial:
        # Unlike torch's downloader, this refuses a file that is shorter than was announced.
        urlretrieve(url, partial)
    yield path
