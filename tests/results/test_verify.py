"""An edited result is refused, and one that was signed again must still follow from its samples and its seed."""

import json
import shutil
import subprocess

import pytest
from helpers import cli, cli_json
from stored_results import FIXTURES, edit, halve_timings, stored

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.mcp import resources, runs
from benchgate.interfaces.operations import stored_runs
from benchgate.results import signing, store
from benchgate.results.history import series as history
from benchgate.results.verification import verify


def failed(path):
    return [check.name for check in verify(path).checks if not check.passed]


def test_a_result_from_another_machine_verifies_and_its_signer_is_unknown_until_named(tmp_path, monkeypatch):
    file = shutil.copy(stored(), tmp_path / "result.json")
    [own] = cli_json("signer", "list")["signers"]
    assert verify(file).signer.name == "this installation"

    monkeypatch.setenv("BENCHGATE_HOME", str(tmp_path / "another machine"))
    shown = cli("verify", file)
    assert (shown.returncode, shown.stdout.count("✓")) == (0, 4 + 5)
    assert "an unknown signer" in shown.stdout
    assert "an unknown signer" in cli("show", file).stdout
    assert not cli_json("verify", file, "--known-signer", exit_code=1)["verified"]
    cli_json("signer", "add", "Bench-1", own["public_key"])
    assert verify(file, known_signer_only=True).signer.name == "bench-1"
    cli_json("signer", "remove", "bench-1")
    assert not verify(file).signer.known


@pytest.mark.parametrize(
    "change",
    [
        halve_timings,
        lambda document: document.update(status="qualified", trial_reasons=[]),
        lambda document: document.update(warnings=[]),
        lambda document: document.update(note="faster than it looks"),
        lambda document: document.pop("signature"),
        lambda document: document.update(signature=None, format_version=1),
        lambda document: document["signature"].update(value="!"),
        lambda document: document.pop("samples"),
    ],
)
def test_every_reader_refuses_an_edited_file(change):
    path = stored(benchmark={"queries": ["Q1", "Q6"]})
    assert history.history(1).series
    edit(path, change)
    assert failed(path)[0] == "signature"
    assert verify(path).verdicts is None
    readers = (
        stored_runs.result_or_file,
        lambda run: runs.reply(run, []),
        lambda run: resources.read(f"results/{run}"),
    )
    for read in readers:
        with pytest.raises(ClientError, match="RESULT_EDITED"):
            read("latest")
    for listing in (stored_runs.runs(5), history.history(5)):
        assert (getattr(listing, "runs", None) or getattr(listing, "series", []), len(listing.unreadable)) == ([], 1)


def test_the_commands_refuse_halved_timings():
    good, bad = stored(1), edit(stored(2), halve_timings)
    assert not cli_json("verify", bad, exit_code=1)["verified"]
    for command in (("report", bad), ("compare", good, bad)):
        assert cli_json(*command, exit_code=2)["error"]["code"] == "RESULT_EDITED"


def evidence(document, stage):
    return document["phases"][stage]["evidence"]


@pytest.mark.parametrize(
    ("change", "check"),
    [
        (halve_timings, "figures"),
        (lambda d: d["summary"]["tpc_metrics"].update(qphh_at_size=1e6), "figures"),
        (lambda d: d["samples"][0].update(seconds=1e-4), "figures"),
        (lambda d: d["phases"].pop("audit"), "figures"),
        (lambda d: d.update(status="rejected"), "figures"),
        (lambda d: d["run"].update(iterations=10**12), "figures"),
        (lambda d: d["run"].update(seed=d["run"]["seed"] + 1), "parameters"),
        (lambda d: d["samples"].pop(0), "parameters"),
        (lambda d: evidence(d, "verify_data")["tables"]["orders"].update(fingerprint="0" * 16), "evidence"),
        (lambda d: evidence(d, "qualify").update(queries=21), "evidence"),
        (lambda d: evidence(d, "audit").update(refreshes=0), "evidence"),
    ],
)
def test_signing_a_forgery_again_does_not_make_it_hold(change, check):
    path = edit(stored(), change)
    edit(path, lambda document: document.update(signature=signing.sign(document).model_dump()))
    assert failed(path)[0] == check


def test_verify_words_the_verdicts_itself():
    path = edit(stored(), lambda document: document["verdicts"][4].update(text="QphH@Size 9,999,999"))
    edit(path, lambda document: document.update(signature=signing.sign(document).model_dump()))
    assert verify(path).verdicts[4].text.startswith("QphH@Size 59,788.4")


def test_a_result_saved_again_by_jq_or_printed_by_show_still_verifies(tmp_path):
    path = stored()
    (tmp_path / "shown.json").write_text(json.dumps(cli_json("show")), "utf-16")
    assert verify(tmp_path / "shown.json").verified
    if shutil.which("jq"):
        (tmp_path / "jq.json").write_bytes(subprocess.check_output(["jq", "-cS", ".", path]))
        assert verify(tmp_path / "jq.json").verified


def test_format_1_opens_as_unsigned_but_is_neither_verified_nor_compared(tmp_path):
    old = shutil.copy(FIXTURES / "format_1.json", tmp_path / "old.json")
    assert "no signature" in cli("show", old).stdout
    assert failed(old) == ["signature"]
    with pytest.raises(ClientError, match="no signature"):
        stored_runs.compared([store.read(stored()), store.read(old)])
    with pytest.raises(ClientError, match="RESULT_EDITED"):
        store.read(edit(old, halve_timings))


def test_the_signing_key_is_private(empty_home):
    path = stored()
    key = empty_home / "keys/signing"
    assert key.stat().st_mode & 0o077 == 0
    assert key.read_text() not in path.read_text()
