# From a folder of scans to its picks.


# Read the headers, and deal the studies out to batches.
use rule ingest_job as studies_job with:
    input:
        synthetic_scans=results_of("phantom"),
    output:
        batches=manifest("studies"),


# Pick each batch's slices, and then merge the batches.
use rule ingest_job as predict_job with:
    input:
        batch=results_of("studies"),
        model=results_of("model", "weights"),
        picks_to_merge=results_of("predict"),
        waits_for=results_of("phantom"),
    output:
        picks=manifest("predict"),
