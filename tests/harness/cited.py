"""The runs that the texts cite: a release's stored results, and one real TPC-H run stretched into three platforms'."""

from dataclasses import replace
from pathlib import Path
from shutil import copytree

from stored_results import TPCH, made

from benchgate.results import store
from benchgate.results.benchmark.derive import finished
from benchgate.results.benchmark.facts import facts_of

RELEASED = Path(__file__).parents[1] / "compatibility" / "d80b019" / "home"
QUERIES = TPCH.outline.queries
STRETCHED = {
    "d0c4db51e7a2": ("duckdb", "1.5.6", {}),
    "5e9117eb03c8": ("sqlite", "3.40.1", {**dict.fromkeys(QUERIES, 8), "Q2": 0.5, "Q3": 20}),
    "9057f6e5a1d4": ("postgresql", "16.4", {**dict.fromkeys(QUERIES, 3), "Q6": 1.4}),
}


def store_runs(home, *, stretched=True):
    for folder in ("keys", "results"):
        copytree(RELEASED / folder, home / folder)
    for run_id, (name, version, slower) in STRETCHED.items() if stretched else ():
        facts = facts_of(made(slower=slower, platform={"name": name, "version": version}, request={"platform": name}))
        store.save(finished(replace(facts, run=facts.run.model_copy(update={"id": run_id})), TPCH))
