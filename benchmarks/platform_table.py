"""One default run on each platform, with one seed, as a Markdown table.

python benchmarks/platform_table.py [PLATFORM...]
"""

import sys

from benchgate.contracts import plugins
from benchgate.deployments.local import run_benchmark

print("| Platform | Version | Status | Load, s | Pass, s | Power@Size | Throughput@Size | QphH@Size |")
print("|---|---|---|--:|--:|--:|--:|--:|")
for platform in sys.argv[1:] or plugins.names("platform"):
    result = run_benchmark({"platform": platform, "seed": 1})
    cells = [f"`{platform}`", result.platform.version, result.status]
    if metrics := result.summary.tpc_metrics:
        timing = result.summary.timing
        cells += [f"{result.phases['load'].evidence['seconds']:.1f}"]
        cells += [f"{timing.total_ms / 1000:.2f} ± {timing.stdev_ms / 1000:.2f}"]
        cells += [f"{x:,.0f}" for x in (metrics.power_at_size, metrics.throughput_at_size, metrics.qphh_at_size)]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    for note in [*result.warnings, *([result.error.message] if result.error else [])]:
        print(f"{platform}: {note}", file=sys.stderr)
