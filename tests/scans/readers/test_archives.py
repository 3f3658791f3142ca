import errno
import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from midslice.errors import InputError
from midslice.scans.load import read_header
from midslice.scans.readers import archives, unpacking, windows
from midslice.scans.readers.archives import members, open_file, refusal, source_file

FILES = {"a/1.dcm": bytes(range(256)) * 200, "a/b/2.dcm": b"two"}


def packed(name, files):
    """The bytes of an archive of the kind that the name's ending says."""
    stream = io.BytesIO()
    files = files.items() if isinstance(files, dict) else files
    if name.endswith(".zip"):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, data in files:
                archive.writestr(member, data)
    else:
        with tarfile.open(fileobj=stream, mode=f"w:{name.partition('.tar')[2][1:]}") as archive:
            for member, data in files:
                entry = tarfile.TarInfo(member)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return stream.getvalue()


def pack(path, files):
    path.write_bytes(packed(path.name, files))
    return path


def contents(archive):
    found = {}
    for path in members(archive):
        with open_file(path) as file:
            found[path.relative_to(archive).as_posix()] = file.read()
    return found


@pytest.mark.parametrize("ending", [".zip", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz"])
def test_members_read_as_files(tmp_path, ending):
    inner = {f"s{ending}": packed(ending, FILES)}
    archive = pack(tmp_path / f"all{ending}", FILES | inner)
    assert contents(archive) == FILES | {f"s{ending}/{name}": d for name, d in FILES.items()}
    with open_file(archive / f"s{ending}/a/1.dcm") as file:
        assert file.seek(0, 2) == 51200
        assert [(file.seek(at), file.read(2))[1] for at in (40000, 3)] == [b"\x40\x41", b"\3\4"]
    assert source_file(archive / f"s{ending}/a/1.dcm") == archive
    with pytest.raises(FileNotFoundError):
        open_file(archive / "a/3.dcm")
    assert list(tmp_path.iterdir()) == [archive]


def test_a_replaced_archive_is_read_again(tmp_path):
    assert contents(pack(tmp_path / "a.zip", FILES)) == FILES
    assert contents(pack(tmp_path / "a.zip", {"new": b"1"})) == {"new": b"1"}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_odd_names_stay_inside_and_lose_no_file(tmp_path, name):
    names = ["../../x", "/x", "./x", "d\\y", "C:\\z", ".."]
    archive = pack(tmp_path / name, [(stored, stored.encode()) for stored in names])
    plain = ["x", "(2) x", "(3) x", "d/y", "C_/z", "unnamed"]
    assert contents(archive) == dict(zip(plain, map(str.encode, names), strict=True))


def test_links_are_not_followed(tmp_path):
    (tmp_path / "private").write_text("private")
    (tmp_path / "link").symlink_to(tmp_path / "private")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(tmp_path / "link", "link")
    with pytest.raises(InputError, match="not followed"):
        contents(tmp_path / "a.tar")


def with_password(data):
    at = data.index(b"PK\1\2") + 8
    return data[:at] + b"\1" + data[at + 1 :]


REFUSED = {
    "cut.zip": (packed(".zip", FILES)[:-30], "cut short"),
    "cut.tar": (packed(".tar", FILES)[: 512 + 51200], "cut short"),
    "cut.tar.gz": (packed(".tar.gz", FILES)[:-30], "cut short"),
    "text.tgz": (b"text", "not what its name says"),
    "empty.zip": (packed(".zip", {}), "empty"),
    "locked.zip": (with_password(packed(".zip", FILES)), "password"),
    "a.7z": (b"7z", "Unpack it"),
    "long.zip": (packed(".zip", {"x" * 2000: b""}), "1,024 letters"),
    "bomb.zip": (packed(".zip", {"x": bytes(2**22)}), "100 times"),
    "bomb.tgz": (gzip.compress(bytes(2**22)), "100 times"),
    "many.zip": (packed(".zip", {f"{n}.zip": packed(".zip", FILES) for n in range(9)}), "10 files"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(tmp_path, monkeypatch, name):
    monkeypatch.setattr(unpacking, "SMALL_ARCHIVE_BYTES", 2**20)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 10)
    data, cause = REFUSED[name]
    (tmp_path / name).write_bytes(data)
    assert members(tmp_path / name) == [tmp_path / name]
    assert cause in str(refusal(tmp_path / name))


def test_a_refused_inner_archive_costs_only_itself(tmp_path):
    deep = packed(".zip", {"3.zip": packed(".zip", {"4.zip": packed(".zip", FILES)})})
    archive = pack(tmp_path / "1.zip", {"2.zip": deep, "bad.zip": b"PK", "good": b""})
    too_deep, bad, good = members(archive)
    assert too_deep.name == "4.zip" and "within one another" in str(refusal(too_deep))
    assert "damaged" in str(refusal(bad)) and good == archive / "good"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([".zip", ".tar.gz"]), st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_never_gives_other_data(tmp_path_factory, ending, place, change):
    data = bytearray(packed(ending, FILES))
    data[int(place * len(data))] ^= change
    archive = tmp_path_factory.mktemp("archive") / f"a{ending}"
    archive.write_bytes(data)
    try:
        assert members(archive) == [archive] or set(contents(archive).values()) <= {*FILES.values()}
    except InputError as error:
        assert "damaged" in str(error)


def test_a_failing_disk_is_not_taken_for_damage(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    archive = pack(tmp_path / "a.zip", FILES)
    with monkeypatch.context() as patch:
        patch.setattr(windows.SharedFile, "read_at", fail)
        assert members(archive) == [archive] and read_header(archive).transient
    assert contents(archive) == FILES
