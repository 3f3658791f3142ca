# From the predictions to the leaderboard, the saved model and the report.


# Score the predictions, and then rank the methods.
use rule ingest_job as evaluate_job with:
    input:
        images=results_of("composite"),
        discs=results_of("register"),
        predictions=results_of("search", "train"),
        scores_to_rank=results_of("evaluate"),
        waits_for=results_of("check"),
    output:
        scores=manifest("evaluate"),


# Fit the winner again on all patients.
use rule ingest_job as model_job with:
    input:
        images=results_of("composite"),
        discs=results_of("register"),
        features=results_of("features"),
        weights=results_of("weights"),
        winner=results_of("evaluate"),
    output:
        model=manifest("model"),


use rule ingest_job as report_job with:
    input:
        images=results_of("composite"),
        discs=results_of("register"),
        predictions=results_of("search", "train"),
        scores=results_of("evaluate"),
    output:
        report=manifest("report"),
