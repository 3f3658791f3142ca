import re

import pytest

from tests.support.projects import Project

pytestmark = pytest.mark.slow


def asked(project, *options, cores=64):
    """The resources that a dry run gives each rule's first job."""
    output = project.snakemake("--dry-run", *options, cores=cores).output
    jobs = re.findall(r"^(?:local)?rule (\w+_job):.*?resources: (.*?)$", output, re.M | re.S)
    return {rule: dict(re.findall(r"(\w+)=(\d+)", listed)) for rule, listed in jobs}


def test_resources_follow_the_inputs_size_and_only_networks_ask_for_a_gpu(tmp_path):
    project = Project.start(tmp_path, {"phantom.patients": 10, "search.evaluations": 100})
    small = asked(project)
    large = asked(project.set({"phantom.patients": 500}), "--config", "gpus=1")

    for resource in ("mem_mb", "runtime"):
        assert int(large["search_job"][resource]) > int(small["search_job"][resource])
    one_thread = asked(project, cores=1)["search_job"]
    assert int(one_thread["runtime"]) > int(large["search_job"]["runtime"])
    assert int(one_thread["mem_mb"]) < int(large["search_job"]["mem_mb"])
    assert {rule for rule, own in large.items() if own["gpu"] == "1"} == {"features_job"}
    assert {own["gpu"] for own in small.values()} == {"0"}
    assert not list(tmp_path.glob("results/*/*")) + list(tmp_path.glob("data/*"))
