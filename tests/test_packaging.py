import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from midslice import __version__
from tests.support.generated import ROOT

CONDA_NAMES = {"pytorch": "torch", "matplotlib-base": "matplotlib"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def requirements(lines):
    found = map(Requirement, lines)
    return {canonicalize_name(CONDA_NAMES.get(r.name, r.name)): r.specifier for r in found}


def test_the_conda_environment_agrees_with_pyproject():
    *conda, pip = YAML(typ="safe").load(ROOT / "environment.yml")["dependencies"]
    listed = [line for line in conda + pip["pip"] if not re.match(r"python=|git$|pip$|--", line)]
    assert requirements(listed) == requirements(PROJECT["dependencies"])


def test_the_lock_file_has_an_allowed_version_of_everything():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    locked = requirements(line for line in lines if not line.startswith("#"))
    wanted = requirements(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"])
    for name, allowed in wanted.items():
        (pin,) = locked[name]
        assert pin.version in allowed


def test_the_citation_and_the_changelog_name_this_version():
    assert YAML(typ="safe").load(ROOT / "CITATION.cff")["version"] == __version__
    assert re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[0] == __version__
