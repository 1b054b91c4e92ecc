"""Pin a release: PYTHONPATH=tests/harness CHECKOUT/.venv/bin/python tests/compatibility/pin.py CHECKOUT"""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import documented_names
import public_interfaces
import release_home
from pinned import Release, at_least, benchgate
from printed_data import printed
from release_home import HOME

FOR_EACH_RESULT = [
    "show {} --json",
    "show {}",
    "verify {} --json",
    *(f"report {{}} --format {kind}" for kind in ("md", "csv", "html")),
]
LIKE = [
    "@benchmark-trial @benchmark-polars",
    "@benchmark-ssb @benchmark-ssb-one-thread",
    "@agent-qualified @agent-below-minimum",
    "@agent-trial @named-signer",
    "@workload-qualified @workload-tuned",
]
UNLIKE = [
    "@benchmark-trial @agent-trial",
    "@benchmark-trial @benchmark-rejected",
    "@benchmark-trial @benchmark-other-scale",
    "@benchmark-trial @benchmark-load-only",
    "@benchmark-load-only @benchmark-load-only",
    "@benchmark-qualified @benchmark-ssb",
    "@benchmark-qualified @format-1",
    "@benchmark-other-scale @edited",
    "@comparison-trial @comparison-qualified",
    "@regression-trial @regression-qualified",
    "@agent-qualified @agent-trial",
    "@agent-qualified @agent-rejected",
]
IN_THE_HOME = [
    "list runs --limit 100 --json",
    "history --json",
    "history",
    "signer list --json",
    "verify latest --json",
    *(f"verify @{name}" for name in ("benchmark-trial", "benchmark-rejected", "agent-trial", "edited", "format-1")),
    *(f"verify @{name} --known-signer --json" for name in ("benchmark-trial", "named-signer", "unknown-signer")),
    *(f"show @{name} --plan Q6 --json" for name in ("benchmark-trial", "regression-trial", "agent-trial")),
    "show @benchmark-trial --plan Q2 --json",
    "compare @check-passed @check-failed --json",
]


def main(checkout):
    import benchgate as package

    assert Path(package.__file__).is_relative_to(checkout), "Run this with the checkout's own Python."
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=checkout, text=True).strip()
    release = Release(Path(__file__).absolute().parent / commit)
    assert not release.folder.exists(), f"{commit} is pinned already."
    HOME.mkdir()
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    os.environ |= {"BENCHGATE_HOME": str(HOME), "PREFECT_HOME": str(HOME / "client"), "no_proxy": "127.0.0.1"}
    try:
        files = release_home.fill_home(checkout)
        write(release, "results", release_home.keep(files, release.folder))
        record(release, checkout)
    finally:
        benchgate("server", "stop", "--force")
        shutil.rmtree(HOME)
    for file in filter(Path.is_file, release.folder.rglob("*")):
        assert not any(os.fsencode(path) in file.read_bytes() for path in (checkout, sys.prefix)), f"{file} has a path."


def record(release, checkout):
    write(release, "commands", dict(commands("benchgate")))
    write(release, "mcp", public_interfaces.mcp_server())
    write(release, "imports", documented_names.pinned(checkout))
    points = distribution("benchgate").entry_points
    names = {group: at_least(sorted(points.select(group=group).names)) for group in sorted(points.groups)}
    write(release, "entry_points", names)
    write(release, "deployments", public_interfaces.deployments())
    with public_interfaces.prefect_client() as client:
        blocks = client.read_block_documents(include_secrets=True)
        write(release, "blocks", {each.name: {"type": each.block_type.slug, "data": each.data} for each in blocks})

    # From the copy that was kept, as the tests see it.
    release.restore_home(HOME / "restored")
    os.environ["BENCHGATE_HOME"] = str(HOME / "restored")
    try:
        write(release, "printed", {each: printed(release, each) for each in readings(release)})
    finally:
        os.environ["BENCHGATE_HOME"] = str(HOME)


def readings(release):
    for name in release.pinned("results"):
        # A forged result opens as its original does. Only `verify` tells them apart.
        chosen = [each for each in FOR_EACH_RESULT if each.startswith("verify") or not name.startswith("forged")]
        yield from (each.format(f"@{name}") for each in chosen)
    for pair in LIKE:
        yield from (f"compare {pair} {how}".strip() for how in ("--json", "", "--format md", "--format csv"))
        yield f"report {pair} --format html"
    yield "compare @benchmark-ssb @benchmark-ssb-one-thread @unknown-signer --json"
    yield from (f"compare {pair} --json" for pair in UNLIKE)
    yield f"report {UNLIKE[0]} --format md"
    yield from IN_THE_HOME


def commands(words):
    yield words, (described := public_interfaces.command(words))
    for name in described["commands"]["at least"]:
        yield from commands(f"{words} {name}")


def write(release, name, entries):
    """Compact, with a line for each entry."""
    lines = (f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in entries.items())
    (release.folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
