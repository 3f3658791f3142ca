# From the image set to each method's predictions, in every repeat.


# Fetch a pretrained network's weights.
use rule ingest_job as weights_job with:
    input:
        [],
    output:
        weights=manifest("weights"),


# Describe each image by a pretrained network.
use rule ingest_job as features_job with:
    input:
        images=results_of("composite"),
        weights=results_of("weights"),
        weights_checksum=results_of("features"),
        waits_for=results_of("check"),
    output:
        features=manifest("features"),


# Choose or mix features, on each repeat's training patients.
use rule ingest_job as reduce_job with:
    input:
        image_index=results_of("composite"),
        features=results_of("features"),
        waits_for=results_of("check"),
    output:
        reductions=manifest("reduce"),


# Tune each learner on the features, and predict the test patients.
use rule ingest_job as search_job with:
    input:
        image_index=results_of("composite"),
        features=results_of("features"),
        reductions=results_of("reduce"),
        waits_for=results_of("check"),
    output:
        predictions=manifest("search"),


# Train a network on the images, and predict the test patients.
use rule ingest_job as train_job with:
    input:
        images=results_of("composite"),
        weights=results_of("weights"),
        weights_checksum=results_of("features"),
        waits_for=results_of("check"),
    output:
        predictions=manifest("train"),


# Compute nodes are often offline.
localrules:
    weights_job,
