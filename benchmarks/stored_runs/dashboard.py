"""`dashboard` with many stored runs: a first build, one with a run added, and one with nothing to do.

python benchmarks/stored_runs/dashboard.py [--runs 10000]
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from many_runs import seconds, store_runs

from benchgate.storage.files import size_on_disk


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    count = parser.parse_args().runs
    with TemporaryDirectory() as scratch:
        os.environ["BENCHGATE_HOME"], site = f"{scratch}/home", Path(scratch) / "site"
        store_runs(range(1, count + 1))
        times = {"--help": seconds("--help"), f"{count:,} runs": seconds("dashboard", "--out", site)}
        store_runs([0])
        times["one more"] = seconds("dashboard", "--out", site)
        times["none more"] = seconds("dashboard", "--out", site)
        assert len(list(site.glob("dashboard/runs/*.html"))) == count + 1
        for name, time in times.items():
            print(f"{name:<12} {time:6.2f} s, {time / times['--help']:6.1f} x --help")
        print(f"The site has {size_on_disk(site) / 1e6:,.0f} MB.")


if __name__ == "__main__":
    main()
