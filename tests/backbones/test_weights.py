import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from midslice.backbones import weights
from midslice.backbones.catalogue import PINS, Pin, backbone_entry
from midslice.backbones.weights import fetch_weights
from midslice.errors import InputError


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """An empty cache and an unreachable hub. Lists what was asked of it."""
    asked = []

    def refuse(repository, file, **_):
        asked.append(repository)
        raise LocalEntryNotFoundError("unreachable")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    return asked


@pytest.mark.parametrize("name", ["resnet101", "timm:resnet101.tv_in1k"])
def test_missing_weights_say_how_to_supply_them(name, downloads):
    with pytest.raises(InputError, match=r"(?s)params\.yaml.*features:.*weights:.*resnet101"):
        fetch_weights(backbone_entry(name), None)
    assert downloads == ["timm/resnet101.tv_in1k"]


@pytest.mark.parametrize("name", ["resnet50", "timm:resnet50"])
def test_cached_weights_need_no_download(name, downloads, tmp_path):
    for tag in "tv_in1k", "a1_in1k":
        repository = tmp_path / f"models--timm--resnet50.{tag}"
        for file, text in ("refs/main", "abc"), ("snapshots/abc/model.safetensors", "cached"):
            (repository / file).parent.mkdir(parents=True)
            (repository / file).write_text(text)
    assert fetch_weights(backbone_entry(name), None).read_text() == "cached"
    assert downloads == []


def pin(monkeypatch, name, content):
    monkeypatch.setitem(PINS, name, Pin(hashlib.sha256(content).hexdigest(), "pinned"))


@pytest.fixture
def replies(monkeypatch, tmp_path):
    """What a local server sends for AlexNet's nine bytes, request by request."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\n" + bodies.pop(0))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("TORCH_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(weights, "ALEXNET_URL", f"http://127.0.0.1:{server.server_port}/a.pth")
        pin(monkeypatch, "alexnet", b"published")
        yield bodies
        server.shutdown()


def test_a_download_that_is_cut_short_or_wrong_is_never_used(replies):
    entry = backbone_entry("alexnet")
    replies += [b"publ", b"log in...", b"published"]
    for cause in ("ContentTooShortError", "another checksum"):
        with pytest.raises(InputError, match=f"weights of alexnet.*{cause}"):
            fetch_weights(entry, None)
    for _ in range(2):  # The server has no reply for a second download.
        assert fetch_weights(entry, None).read_text() == "published"


def test_the_pinned_commit_is_fetched_once_the_main_branch_has_changed(
    downloads, monkeypatch, tmp_path
):
    def download(repository, file, revision, **_):
        (tmp_path / file).write_text(revision or "changed")
        return tmp_path / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    pin(monkeypatch, "resnet18.tv_in1k", b"pinned")
    assert fetch_weights(backbone_entry("resnet18"), None).read_text() == "pinned"


def test_a_proxys_refusal_is_a_message(downloads, monkeypatch):
    class ProxyError(Exception):
        """Like that of httpx, this is no OSError."""

    def refuse(*_, **__):
        raise ProxyError("407 Proxy Authentication Required")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(InputError, match="could not be downloaded .ProxyError"):
        fetch_weights(backbone_entry("resnet18"), None)


def test_a_named_file_is_never_replaced_by_a_download(downloads, tmp_path):
    file = tmp_path / "mine.pth"
    with pytest.raises(InputError, match=r"mine\.pth: no such file"):
        fetch_weights(backbone_entry("resnet18"), file)
    file.touch()
    assert fetch_weights(backbone_entry("resnet18"), file) == file
    assert downloads == []


@pytest.mark.parametrize("name", ["timm:convnext_tinny", "timm:convnext_tiny.in1kk"])
def test_an_unknown_timm_model_gets_a_suggestion(name, downloads):
    with pytest.raises(InputError, match="Did you mean 'timm:convnext_tiny"):
        fetch_weights(backbone_entry(name), None)
