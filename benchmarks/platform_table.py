"""One run on each platform, with one seed, as a Markdown table.

python benchmarks/platform_table.py [--benchmark tpch] [--scale 1] [--phases power] [--warmup 1] [PLATFORM...]
"""

import argparse
import sys
import time

from benchgate.deployments.local import run_benchmark
from benchgate.storage.names import plugins

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("platforms", nargs="*", default=[name for name in plugins.names("platform") if name != "adbc"])
parser.add_argument("--benchmark", default="tpch")
parser.add_argument("--scale", type=float, default=1)
parser.add_argument("--phases", default="")
parser.add_argument("--warmup", type=int, default=1)
options = parser.parse_args()
work = {"benchmark": options.benchmark, "scale_factor": options.scale, "warmup": options.warmup, "seed": 1}
work["phases"] = options.phases.split(",") if options.phases else []

print("| Platform | Version | Status | Load, s | Pass, s | Power@Size | Throughput@Size | QphH@Size | Whole run, s |")
print("|---|---|---|--:|--:|--:|--:|--:|--:|")
for platform in options.platforms:
    start = time.monotonic()
    result = run_benchmark({**work, "platform": platform})
    cells = [f"`{platform}`", result.platform.version, result.status]
    if timing := result.summary.timing:
        cells += [f"{result.phases['load'].evidence['seconds']:.1f}"]
        cells += [f"{timing.total_ms / 1000:.2f} ± {timing.stdev_ms / 1000:.2f}"]
        metrics = (
            getattr(result.summary.tpc_metrics, f"{name}_at_size", None) for name in ("power", "throughput", "qphh")
        )
        cells += [f"{x:,.0f}" if x else "" for x in metrics] + [f"{time.monotonic() - start:.0f}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    for note in [*result.warnings, *([result.error.message] if result.error else [])]:
        print(f"{platform}: {note}", file=sys.stderr)
