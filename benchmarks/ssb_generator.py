"""Time the SSB generator and take its peak memory: python benchmarks/ssb_generator.py [SCALE...]

Each scale is written to Parquet by a process of its own, whose start and imports are counted.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchgate.machine.hardware import cores
from benchgate.storage.files import size_on_disk

GENERATE = """
import pathlib, sys
from benchgate.reference.ssb import OUTLINE
benchmark, scale = OUTLINE.load(), float(sys.argv[1])
for part in range(1, benchmark.parts(scale) + 1):
    benchmark.generate(scale, part, pathlib.Path(sys.argv[2]))
"""


def measure(scale):
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        process = os.posix_spawn(sys.executable, [sys.executable, "-P", "-c", GENERATE, scale, folder], os.environ)
        _, status, usage = os.wait4(process, 0)
        if status:
            raise SystemExit(f"The generator failed at scale {scale}.")
        elapsed, peak = time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return usage.ru_utime + usage.ru_stime, elapsed, peak / 1e6, size_on_disk(Path(folder)) / 1e6


if __name__ == "__main__":
    print(f"{cores()} cores\n{'scale':>6} {'CPU s':>8} {'wall s':>8} {'peak MB':>8} {'disk MB':>8}")
    for scale in sys.argv[1:] or ("1", "10"):
        print("{:>6} {:8.2f} {:8.2f} {:8.0f} {:8.0f}".format(scale, *measure(scale)))
