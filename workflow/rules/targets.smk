# Link one stage's results from the store into results/, and stamp the folder as current.
rule publish:
    input:
        lambda wildcards: ancient(planned_publication(wildcards.folder).manifests),
    output:
        stamp=f"{RESULTS}/{{folder,[a-z]+}}/{STAMP_PREFIX}{{key}}.json",
    log:
        f"{LOGS}/publish/{{folder}}.{{key}}.log",
    localrule: True
    params:
        python=PYTHON,
        description=f"{JOBS}/publish/{{folder}}.json",
    shell:
        "{params.python:q} midslice.plan {params.description} 2>&1 | tee {log}"


# Each stage is also a target, as in `snakemake register`.
for stage in ("plan", *STAGES):

    rule:
        name:
            stage
        input:
            stamps_up_to(stage),
