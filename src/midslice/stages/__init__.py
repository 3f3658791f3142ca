"""The pipeline, with one folder per stage.

A stage's `jobs.py` declares and plans its jobs, and imports no numerical library. Each job names
a module beside it, whose `run(job, work)` computes the results.
"""
