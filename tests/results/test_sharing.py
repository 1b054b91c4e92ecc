"""`export` and `import` between homes with different keys."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from helpers import cli, cli_json
from mcp import Client
from other_homes import at
from stored_results import FIXTURES, halve_timings, made, stored

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.operations import stored_runs
from benchgate.reports.pages import page_of
from benchgate.results import signers, store
from benchgate.results.history import series as history
from benchgate.results.sharing import bundle
from benchgate.results.sharing.exporting import export_bundle
from benchgate.results.sharing.importing import import_bundles
from benchgate.results.signing import own_key, sign
from benchgate.results.store import plans

RELEASE = Path(__file__).parents[1] / "compatibility" / "ded1c1f" / "home"
FIRST, SECOND = f"{1:012x}", f"{2:012x}"


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """A colleague's home, and their bundle of two runs."""
    folder = tmp_path_factory.mktemp("colleague")
    with at(folder / "home"):
        plans.keep(FIRST, {"Q6": "scan lineitem"})
        export_bundle([stored(1), stored(2, slower=2)], folder / "runs.zip")
    return folder


def contents(theirs):
    with ZipFile(theirs / "runs.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, files, method=ZIP_DEFLATED):
    with ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def changed(theirs, name, change, *, signed_again=False):
    files = contents(theirs)
    change(document := json.loads(files[name]))
    if signed_again:
        document["signature"] = sign(document).model_dump()
    return files | {name: json.dumps(document)}


def kept(home):
    return {file: file.read_bytes() for file in home.rglob("*.json")}


def refusal(home, *files):
    """The error, once it is known that the home is as it was."""
    before = kept(home)
    with pytest.raises(ClientError) as caught:
        import_bundles(files, page_of)
    assert kept(home) == before and not list(home.glob("*.draft"))
    return caught.value


def test_a_bundle_brings_results_and_plans_which_can_be_passed_on(theirs, tmp_path):
    told = cli("import", theirs / "runs.zip").stdout
    assert "Verified 2 runs and imported 2." in told and "benchgate signer add NAME" in told
    assert [run.new for run in import_bundles([theirs / "runs.zip"], page_of).runs] == [False, False]
    assert [run["plans"] for run in cli_json("export", FIRST, "latest", "--out", tmp_path / "on.zip")["runs"]] == [
        True,
        False,
    ]
    with at(tmp_path / "third home"):
        import_bundles([tmp_path / "on.zip"], page_of)
        assert plans.plan_of(FIRST, "Q6") == "scan lineitem"
        assert store.read(store.find(FIRST)) == store.read(next(theirs.glob(f"home/results/*{FIRST}.json")))


@pytest.mark.slow
def test_every_kind_of_the_release_travels_and_a_comparison_brings_its_runs(tmp_path):
    shutil.copytree(RELEASE, tmp_path / "old home")
    with at(tmp_path / "old home"):
        results = {path: store.read(path) for path in store.stored()}
        one_of_each = {result.kind: path for path, result in results.items() if not result.error}
        parts = results[one_of_each["comparison"]].parts
        sent = export_bundle([one_of_each["comparison"]], tmp_path / "comparison.zip")
        assert len(parts) == 2 and [run.id for run in sent.runs[1:]] == parts
        export_bundle([one_of_each["agent"], one_of_each["regression"]], tmp_path / "others.zip")
    assert import_bundles([one_of_each["comparison"]], page_of).missing == sorted(parts)
    assert import_bundles([tmp_path / "comparison.zip", tmp_path / "others.zip"], page_of).missing == []
    assert {store.read(path).kind for path in store.stored()} == {"benchmark", "comparison", "regression", "agent"}


def test_a_bundle_that_a_desktop_zipped_again_is_the_same(theirs, tmp_path):
    files = {f"runs/{name}": content for name, content in contents(theirs).items()}
    extras = {"runs/": "", "runs/.DS_Store": "x", "__MACOSX/runs/results/._a.json": "x"}
    assert len(import_bundles([zipped(tmp_path / "again.zip", extras | files)], page_of).runs) == 2


def test_one_edited_result_or_plan_stops_the_whole_import(theirs, tmp_path, empty_home):
    def refused(*change, **how):
        edited = zipped(tmp_path / "edited.zip", changed(theirs, *change, **how))
        return refusal(empty_home, FIXTURES / "format_2.json", edited)

    result, plan = f"results/{SECOND}.json", f"plans/{FIRST}.json"
    error = refused(result, halve_timings)
    assert error.code == "RESULT_EDITED" and f"{result} in {tmp_path}" in error.message
    assert refused(result, halve_timings, signed_again=True).code == "RESULT_NOT_VERIFIED"
    assert refused(result, lambda it: it["request"].pop("connection"), signed_again=True).code == "RESULT_NOT_VERIFIED"
    for signed_again in (False, True):
        assert refused(plan, lambda it: it["plans"].update(Q6="no"), signed_again=signed_again).code == "RESULT_EDITED"
    assert refusal(empty_home, FIXTURES / "format_1.json").code == "RESULT_EDITED"


def test_no_name_or_id_leads_out_of_the_home(theirs, tmp_path, empty_home):
    for name in ("../out.json", "results/../../out.json", f"{tmp_path}/out.json", "..\\out.json", "C:out.json"):
        file = zipped(tmp_path / "paths.zip", contents(theirs) | {name: "{}"})
        assert refusal(empty_home, file).code == "BUNDLE_UNSAFE_PATH"
    files = changed(theirs, f"results/{SECOND}.json", lambda it: it["run"].update(id="/../../out"), signed_again=True)
    assert "letters and digits" in refusal(empty_home, zipped(tmp_path / "id.zip", files)).message
    assert "keys/signing" in refusal(empty_home, zipped(tmp_path / "key.zip", {"keys/signing": "x"})).message
    assert list(tmp_path.rglob("out*")) == []


@pytest.mark.parametrize(
    ("limit", "value"), [("LARGEST_BYTES", 1000), ("LARGEST_UNPACKED_BYTES", 50_000), ("MOST_FILES", 1)]
)
def test_an_oversized_bundle_is_neither_imported_nor_written(theirs, tmp_path, empty_home, monkeypatch, limit, value):
    monkeypatch.setattr(bundle, limit, value)
    assert refusal(empty_home, theirs / "runs.zip").code == "BUNDLE_TOO_LARGE"
    with pytest.raises(ClientError, match="BUNDLE_TOO_LARGE"):
        export_bundle(list(theirs.glob("home/results/*")), tmp_path / "large.zip")
    assert [path for path in tmp_path.iterdir() if path.is_file()] == []


def test_what_is_not_a_whole_bundle_is_named(theirs, tmp_path, empty_home):
    whole = (theirs / "runs.zip").read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-200])
    size = whole.index(b"PK\x01\x02") + 24  # where the directory states the first file's unpacked size
    (tmp_path / "understated.zip").write_bytes(whole[:size] + (10).to_bytes(4, "little") + whole[size + 4 :])
    zipped(tmp_path / "empty.zip", {})
    zipped(tmp_path / "bzip.zip", contents(theirs), ZIP_BZIP2)
    for name in ("cut.zip", "understated.zip", "empty.zip", "bzip.zip", "absent.zip", "."):
        assert refusal(empty_home, tmp_path / name).code == "BUNDLE_UNREADABLE"


def test_nothing_is_overwritten(theirs, tmp_path, empty_home):
    mine = stored(2)
    assert refusal(empty_home, theirs / "runs.zip").code == "VALIDATION_RUN_ID_TAKEN"
    (tmp_path / "notes.zip").write_text("notes")
    with pytest.raises(ClientError, match="already exists"):
        export_bundle([mine], tmp_path / "notes.zip")
    assert (tmp_path / "notes.zip").read_text() == "notes"


def test_a_disk_that_fills_takes_the_import_back(theirs, empty_home, monkeypatch):
    def once(path, *rest, write=store.write_once, **how):
        if store.stored():
            raise OSError(28, "No space left on device")
        write(path, *rest, **how)

    monkeypatch.setattr(store, "write_once", once)
    with pytest.raises(OSError, match="No space"):
        import_bundles([theirs / "runs.zip"], page_of)
    assert kept(empty_home) == {}


def test_a_result_from_the_future_does_not_stay_the_latest(tmp_path):
    result = made(1)
    run = result.run.model_copy(update={"timestamp": datetime.max.replace(tzinfo=UTC)})
    (tmp_path / "future.json").write_text(json.dumps(result.model_copy(update={"run": run}).signed().document()))
    import_bundles([tmp_path / "future.json"], page_of)
    assert store.save(made(2), as_latest=True) == store.find("latest")


def test_imported_runs_are_marked_and_never_join_the_own_series(tmp_path):
    with at(tmp_path / "their home"):
        export_bundle([stored(night, slower=2) for night in range(3, 6)], tmp_path / "slow.zip")
        key = own_key()
    own = [store.read(stored(night)) for night in range(3)]
    import_bundles([tmp_path / "slow.zip"], page_of)
    assert ["unknown signer" in run.outcome for run in stored_runs.runs(6).runs] == [True] * 3 + [False] * 3
    assert "signed by an unknown signer" in cli("history").stdout

    signers.add("ana", key)
    assert "signed by ana" in stored_runs.runs(1).runs[0].outcome
    found = history.history(10).series
    assert [(each.signer and each.signer.name, each.total, each.changes) for each in found] == [
        ("ana", 3, []),
        (None, 3, []),
    ]
    watched = history.points()[0][own[0].point.series]  # where a schedule looks for a slowdown
    assert {point.run_id for point in watched} == {result.run.id for result in own}


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_agent_verifies_an_imported_result_and_hears_whose_it_is(theirs, anyio_backend):
    from benchgate.interfaces.mcp.server import build_server

    import_bundles([theirs / "runs.zip"], page_of)
    async with Client(build_server()) as client:
        listed = (await client.call_tool("list_runs", {})).structured_content["runs"][0]
        found = (await client.call_tool("verify_result", {"run_id": listed["id"]})).structured_content
    assert "unknown signer" in listed["outcome"]
    assert (found["verified"], found["signer"]["known"], found["run_id"]) == (True, False, SECOND)
    assert "Anyone can make a key" in found["checks"][0]["text"]


def test_an_imported_id_cannot_hide_a_run_of_ours_or_take_the_place_of_one_under_way(theirs, tmp_path, empty_home):
    stored(3)
    longer = changed(theirs, f"results/{SECOND}.json", lambda it: it["run"].update(id=f"{3:012x}a"), signed_again=True)
    assert refusal(empty_home, zipped(tmp_path / "longer.zip", longer)).code == "VALIDATION_RUN_ID_TAKEN"
    (empty_home / "active" / SECOND).mkdir(parents=True)
    assert "under way" in refusal(empty_home, theirs / "runs.zip").message


def test_another_signers_comparison_does_not_take_our_runs_along(tmp_path):
    with at(tmp_path / "old home"):
        shutil.copytree(RELEASE, tmp_path / "old home")
        comparison = next(each for each in map(store.read, store.stored()) if each.kind == "comparison" and each.runs)
        (file := tmp_path / "theirs.json").write_text(
            json.dumps(comparison.model_copy(update={"runs": [FIRST]}).signed().document())
        )
    stored(1)
    exported = export_bundle([file], tmp_path / "on.zip")
    assert ([run.id for run in exported.runs], exported.missing) == ([comparison.run.id], [FIRST])


def test_a_gate_does_not_take_an_imported_run_for_the_latest(theirs):
    base = store.read(stored(0)).run.id
    import_bundles([theirs / "runs.zip"], page_of)
    refused = cli_json("compare", base, "latest", "--fail-if-slower", "500", exit_code=2)
    assert "was imported" in json.dumps(refused)
