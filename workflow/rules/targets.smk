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


# A user's own rules may name a stage's files as their input. `publish` has written these already,
# so all that is left is to tell Snakemake when they are current.
rule current_file:
    input:
        lambda wildcards: current(stage_of(wildcards.file)),
    output:
        update("{file}"),
    wildcard_constraints:
        file="|".join(FILES_TO_DEPEND_ON),
    localrule: True
    shell:
        "test -e {output:q}"


use rule current_file as current_model with:
    input:
        current("model"),
    output:
        update(directory(str(MODEL))),
