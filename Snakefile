# Run with `snakemake --cores N [STAGE]`, or `dvc repro`. The settings are in params.yaml.

from midslice.plan.layout import shipped


include: shipped("workflow") / "pipeline.smk"


rule all:
    default_target: True
    input:
        every_stamp(),
