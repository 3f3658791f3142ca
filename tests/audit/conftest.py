import pytest

from tests.support.dicom_files import write_study


@pytest.fixture
def scans(tmp_path):
    """Three slabs of three slices, 4.4 mm apart. Their middles are slices 2, 5 and 8."""
    for name, maker in (("0001", "Acme"), ("0002", "Acme"), ("0003", "Bolt")):
        write_study(tmp_path / "scans" / name, Manufacturer=maker)
    return tmp_path / "scans"


@pytest.fixture
def label(tmp_path):
    """Writes a label table from each patient's slices for L3/L4, L4/L5 and L5/S1."""

    def write(slices, name="labels.csv"):
        rows = [
            f"{patient},{level},{number}\n"
            for patient, own in slices.items()
            for level, number in zip(("L3/L4", "L4/L5", "L5/S1"), own, strict=True)
        ]
        (tmp_path / name).write_text("".join(["patient,level,slice\n", *rows]))
        return tmp_path / name

    return write
