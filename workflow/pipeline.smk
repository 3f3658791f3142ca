# A job's output is a manifest in the local store, named by a key of all that it depends on.
# A stage's target then mirrors its jobs' results into results/STAGE, which DVC versions.

from snakemake.settings.enums import PersistenceBackend
from snakemake.utils import min_version

from midslice.stages.workflow import is_worth_showing, print_failures, records_elsewhere, start

min_version("9.27")
logger.addFilter(is_worth_showing)

STAMPS = start(workflow.is_main_process)

if folder := records_elsewhere():
    workflow.workflow_settings.persistence_backend = PersistenceBackend.DB
    workflow.workflow_settings.persistence_backend_db_url = f"sqlite:///{folder.name}/records.db"


include: "rules/common.smk"
include: "rules/images.smk"
include: "rules/methods.smk"
include: "rules/results.smk"
include: "rules/finder.smk"
include: "rules/predict.smk"
include: "rules/targets.smk"


onerror:
    print_failures()
