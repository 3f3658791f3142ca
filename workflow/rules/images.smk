# From scans or pictures to the image set that every method reads.


# List the studies or pictures, and match the labels to them.
# Every other job is run in the same way, so its rule differs only in what it reads and writes.
rule ingest_job:
    input:
        synthetic_scans=results_of("phantom"),
        labels_by_the_finder=results_of("studies", "ingest"),
    output:
        cohort=manifest("ingest"),
    log:
        f"{LOGS}/{{stage}}/{{job}}.log",
    threads: lambda wildcards: planned(wildcards).cost.threads
    resources:
        mem_mb=growing("mem_mb"),
        runtime=growing("runtime"),
        gpu=gpus,
    params:
        python=PYTHON,
        description=f"{JOBS}/{{stage}}/{{job}}.json",
    shell:
        "{params.python:q} midslice.stages {params.description} {threads} 2>&1 | tee {log}"


# Write the synthetic cohort, if the settings name no data.
use rule ingest_job as phantom_job with:
    input:
        [],
    output:
        synthetic_scans=manifest("phantom"),


# Stop before the long work if the patients cannot be split.
use rule ingest_job as check_job with:
    input:
        cohort=results_of("ingest"),
    output:
        passed=manifest("check"),


# Correct the bias fields, and align each T2 slice with its T1.
use rule ingest_job as register_job with:
    input:
        cohort=results_of("ingest"),
        waits_for=results_of("phantom", "check"),
    output:
        alignments=manifest("register"),


# Make each slice's picture of T1, T2 and their difference, and then index the pictures.
use rule ingest_job as composite_job with:
    input:
        cohort=results_of("ingest"),
        alignments=results_of("register"),
        images_to_index=results_of("composite"),
        waits_for=results_of("phantom", "check"),
    output:
        images=manifest("composite"),


# A check is quicker than a cluster's queue.
localrules:
    check_job,
