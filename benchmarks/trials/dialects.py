"""How much everyday SQL is confirmed on its own engine, and right in translation.

    python benchmarks/trials/dialects.py FOLDER [--platforms duckdb datafusion clickhouse postgresql]

FOLDER has one workload for each dialect, with the source engine's answers in `answers/`. Each is checked on each
platform and on its source engine, with those answers and then without. The targets: no source engine is accused, no
wrong answer is confirmed, 90% are confirmed on their own engine, and 85% are right on DuckDB and 70% on the others.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from benchgate.platforms.engine import SOURCE_ENGINES

BENCHGATE = Path(sys.executable).with_name("benchgate")
OWN = "its own engine"


def statuses(workload: Path, platform: str) -> dict[str, str]:
    command = [BENCHGATE, "check", workload, "--platform", platform, "--seeds", "1", "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
    if result.get("error") or not result.get("summary"):
        sys.exit(f"{workload.name} on {platform}: {result.get('error')}")
    return {each["query"]: each["status"] for each in result["summary"]["per_query"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--platforms", nargs="*", default=["duckdb", "datafusion", "clickhouse", "postgresql"])
    options = parser.parse_args()
    rows = {name: Counter[str]() for name in (OWN, *options.platforms)}
    for settings in sorted(options.folder.glob("*/workload.toml")):
        source = SOURCE_ENGINES[tomllib.loads(settings.read_text())["dialect"]]
        with tempfile.TemporaryDirectory() as scratch:
            bare = Path(scratch, settings.parent.name)
            shutil.copytree(settings.parent, bare, ignore=shutil.ignore_patterns("answers"))
            for platform in dict.fromkeys([source, *options.platforms]):
                stated, unaided = statuses(settings.parent, platform), statuses(bare, platform)
                for query, status in unaided.items():
                    both = (stated[query], status)
                    row = rows[OWN if platform == source else platform]
                    row.update(queries=1, right=both == ("right", "right"), misled=status == "right" != stated[query])
                    row.update(accused=bool({"wrong", "error"} & set(both)))
                    if both != ("right", "right"):
                        print(f"{bare.name}/{query} on {platform}: {' and '.join(both)}", file=sys.stderr, flush=True)
    print("| On | Queries | Right | `wrong` or `error` | Wrong answers confirmed |\n|---|---|---|---|---|")
    for name, row in rows.items():
        right = f"{row['right']} ({row['right'] / max(1, row['queries']):.0%})"
        print(f"| {name} | {row['queries']} | {right} | {row['accused']} | {row['misled']} |")


if __name__ == "__main__":
    main()
