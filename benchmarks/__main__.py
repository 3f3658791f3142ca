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


def _rounded(seconds: float) -> str:
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:#.3g}"


use_one_thread()
names = sys.argv[1:] or BENCHMARKS
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
print("| Work | Baseline (s) | midslice (s) | Ratio | Results |\n|---|---|---|---|---|")
for name in names:
    if name in NEED_REAL_DATA and not os.environ.get("MIDSLICE_REAL_DATA"):
        print(f"{name}: skipped, as MIDSLICE_REAL_DATA is not set.", file=sys.stderr)
        continue
    for row in import_module(f"benchmarks.{name}").measure():
        results = "; ".join(filter(None, [row.agreement, row.sampled]))
        times = " | ".join(map(_rounded, [row.plain_seconds, row.product_seconds]))
        print(f"| {row.work} | {times} | {row.ratio:.1f}x | {results} |", flush=True)
        # Kept out of the table, which goes into the manual as it is.
        if row.ratio < row.target:
            print(f"MISSED: that is {row.ratio:.2f}x, not {row.target:g}x.", file=sys.stderr)
        if not row.agrees:
            print("DISAGREE: those results are not as good as the baseline's.", file=sys.stderr)
