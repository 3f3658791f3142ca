# Each stage calls its Snakemake target and versions its folder. `plan` turns the settings, the
# input and the code into one key file per stage, so nothing here names a source file or a scan.
# `persist` keeps finished jobs when a stage reruns.
stages:
  plan:
    cmd: snakemake plan --cores all --quiet rules progress host
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/plan: {persist: true}
  ingest:
    cmd: snakemake ingest --cores all --quiet rules progress host
    deps: [results/plan/ingest.key]
    outs:
      - results/ingest: {persist: true}
  register:
    cmd: snakemake register --cores all --quiet rules progress host
    deps: [results/plan/register.key, results/ingest]
    outs:
      - results/register: {persist: true}
  composite:
    cmd: snakemake composite --cores all --quiet rules progress host
    deps: [results/plan/composite.key, results/ingest, results/register]
    outs:
      - results/composite: {persist: true}
  features:
    cmd: snakemake features --cores all --quiet rules progress host
    deps: [results/plan/features.key, results/composite]
    outs:
      - results/features: {persist: true}
  reduce:
    cmd: snakemake reduce --cores all --quiet rules progress host
    deps: [results/plan/reduce.key, results/features]
    outs:
      - results/reduce: {persist: true}
  search:
    cmd: snakemake search --cores all --quiet rules progress host
    deps: [results/plan/search.key, results/features, results/reduce]
    outs:
      - results/search: {persist: true}
  train:
    cmd: snakemake train --cores all --quiet rules progress host
    deps: [results/plan/train.key, results/composite]
    outs:
      - results/train: {persist: true}
  evaluate:
    cmd: snakemake evaluate --cores all --quiet rules progress host
    deps: [results/plan/evaluate.key, results/register, results/search, results/train]
    outs:
      - results/evaluate: {persist: true}
      - results/leaderboard.csv: {persist: true, cache: false}
      - results/plots: {persist: true}
    metrics:
      - results/metrics.json: {persist: true, cache: false}
  model:
    cmd: snakemake model --cores all --quiet rules progress host
    deps: [results/plan/model.key, results/evaluate]
    outs:
      - results/refit: {persist: true}
      - results/model: {persist: true}
  report:
    cmd: snakemake report --cores all --quiet rules progress host
    deps: [results/plan/report.key, results/evaluate]
    outs:
      - results/report: {persist: true}
      - results/report.html: {persist: true}
      - results/tables: {persist: true}
      - results/figures: {persist: true}
  finder:
    cmd: snakemake finder --cores all --quiet rules progress host
    deps: [results/plan/finder.key]
    outs:
      - results/finder: {persist: true}
      - results/trained-finder: {persist: true}
  predict:
    cmd: snakemake predict --cores all --quiet rules progress host
    # It also keeps private/picks current, which names patients and so is not versioned.
    always_changed: true
    deps: [results/plan/predict.key]
    outs:
      - results/predict: {persist: true}
      - results/picks: {persist: true}

plots:
  - results/plots/repeats.csv:
      x: repeat
      y: [balanced_accuracy, accuracy]
      title: Test scores of each repeat's choice
  - results/plots/answers.csv:
      template: confusion_normalized
      x: label
      y: answer
      title: Test answers, over all repeats
