"""`make bench [ONLY="imaging searches"]`: the product beside baselines, as a Markdown table."""

import os
import sys
from importlib import import_module

from midslice.parallel import use_one_thread

BENCHMARKS = (
    *("conversion", "cold_start", "long_stacks", "scale"),
    *("imaging", "features", "prediction", "searches", "reducers", "grid"),
    *("fine_tuning", "textures", "fuzzy_training"),
)
NEED_REAL_DATA = {"imaging", "features"}

use_one_thread()
names = sys.argv[1:] or BENCHMARKS
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
print("| Work | Baseline (s) | midslice (s) | Ratio | Target | Results | Timing |")
print("|---|---|---|---|---|---|---|")
for name in names:
    if name in NEED_REAL_DATA and not os.environ.get("MIDSLICE_REAL_DATA"):
        print(f"| {name}: skipped, as MIDSLICE_REAL_DATA is not set | | | | | | |")
        continue
    for row in import_module(f"benchmarks.{name}").measure():
        target = f"{row.target:g}x{'' if row.ratio >= row.target else ', MISSED'}"
        results = f"{'' if row.agrees else 'DISAGREE: '}{row.agreement}"
        times = f"{row.plain_seconds:.4g} | {row.product_seconds:.4g} | {row.ratio:.1f}x"
        print(f"| {row.work} | {times} | {target} | {results} | {row.sampled} |", flush=True)
