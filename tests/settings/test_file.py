import pytest

from midslice.errors import InputError
from midslice.settings.file import PRESETS, preset_names, preset_text, read_settings
from midslice.settings.project import Settings
from tests.support.generated import generated
from tests.support.manual import blocks


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "params.yaml").write_text(text)
        return read_settings(tmp_path / "params.yaml")

    return from_text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("search: {evalutions: 3}", "search.evalutions is not a setting. Did you mean evaluations"),
        ("serach: {folds: 3}", "serach is not a setting. Did you mean search"),
        ("grid: {learners: [fgsmv]}", "grid.learners: fgsmv is unknown. Did you mean fgsvm"),
        ("grid: {backbones: [densenet]}", "Did you mean 'densenet"),
        ("grid: {reducers: []}", "give a list of names"),
        ("search: {folds: 1}", "search.folds: .* 2, not 1"),
        ("search:\n  folds: 3\n  folds: 4", '"folds" twice, the second time on line 3'),
        ("data:\n  root: a\ngrid: {}\ndata:\n  root: b", '"data" twice, the second time on line 4'),
        ("search:\n\tfolds: 3", "not valid YAML"),
        ("data:\nroot: scans", "data is a section"),
        ("data: {labels: labels.csv}", "data.root is not"),
        ("", "holds no settings"),
    ],
)
def test_a_mistake_is_named(read, text, cause):
    with pytest.raises(InputError, match=f"(?s)params.yaml.*{cause}"):
        read(text)


def test_a_grid_key_takes_all_a_name_or_any_letter_case(read):
    grid = read("grid: {backbones: all, reducers: PCA, learners: [FGSVM, fgsvm, 'ld ']}").grid
    assert (len(grid.backbones), grid.reducers, grid.learners) == (11, ["pca"], ["fgsvm", "ld"])


@pytest.mark.parametrize("name", preset_names())
def test_a_presets_complete_file_holds_its_settings(read, name):
    assert read(preset_text(name)) == read_settings(PRESETS / f"{name}.yaml")


def test_the_paper_preset_has_its_1771_combinations():
    grid = read_settings(PRESETS / "slices-paper.yaml").grid
    assert len(grid.backbones) * len(grid.reducers) * len(grid.learners) == 1771


def test_the_settings_page_is_current():
    for path, text in generated().items():
        # params.yaml is there to be edited.
        if path.suffix == ".md":
            assert path.read_text() == text, "run `make docs`"


@pytest.mark.parametrize("page", ["own-data", "experiments"])
def test_the_manuals_settings_are_valid(page, tmp_path):
    for block in blocks(f"docs/{page}.md", "yaml"):
        (tmp_path / "params.yaml").write_text(block)
        assert read_settings(tmp_path / "params.yaml") != Settings()
