# Train the disc finder on the folders of finder.data, and then measure it on their test patients.
use rule ingest_job as finder_job with:
    input:
        weights_to_measure=results_of("finder"),
    output:
        finder=manifest("finder"),
