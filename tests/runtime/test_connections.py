"""Connections are stored as secrets, and the secret goes nowhere else."""

import socket

import pytest
from helpers import assert_rejected, cli, cli_json, of_flow_run, prefect_http

from benchgate.contracts.errors import ClientError
from benchgate.contracts.redaction import redacted
from benchgate.runtime.connections import platform_of

PASSWORD = "c0rrect%2Fh0rse"


@pytest.mark.prefect
@pytest.mark.slow
def test_a_connection_is_stored_used_by_name_and_removed_and_its_password_never_shows(run, home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        added = cli_json("connection", "add", "Warehouse", input=f"postgresql://me:{PASSWORD}@{host}/db\r\n")
        assert added == {"name": "warehouse", "platform": "postgresql"}
        result = run(platform="postgresql", connection="warehouse")
    assert_rejected(result, "PLATFORM_UNREACHABLE")
    assert_rejected(run(platform="clickhouse", connection="warehouse"), "VALIDATION_INVALID_CONNECTION")
    assert (
        "--replace"
        in cli_json("connection", "add", "warehouse", f"postgresql://{host}", exit_code=2)["error"]["action"]
    )

    listed, api, flow_run = cli_json("connection", "list"), prefect_http(), result.run.flow_run_id
    assert {**added, "host": host} in listed["connections"]
    seen = [listed, api.get(f"/flow_runs/{flow_run}").text, api.post("/logs/filter", json={}).text]
    seen += [
        of_flow_run(api, "artifacts", flow_run),
        *(f.read_text() for f in [*home.glob("logs/*"), *home.glob("results/*")]),
    ]
    assert "h0rse" not in str(seen)

    cli_json("connection", "remove", "warehouse")
    assert_rejected(run(platform="postgresql", connection="warehouse"), "VALIDATION_UNKNOWN_CONNECTION")


@pytest.mark.parametrize(
    "words", [["connection", "add", "x"], ["connection", "add"], ["run", "--connection"], ["run", "tpch"]]
)
def test_a_password_on_the_command_line_is_refused_and_not_repeated(words):
    finished = cli(*words, f"postgresql://me:{PASSWORD}@127.0.0.1/db")
    assert finished.returncode == 2
    assert "h0rse" not in finished.stdout + finished.stderr


@pytest.mark.parametrize(
    "url", ["", "db.example:5432", "oracle:db", "postgresql://me:a/b@db/x", "postgresql://db:port"]
)
def test_a_url_that_no_platform_can_use_is_refused(url):
    with pytest.raises(ClientError, match="SCHEME://"):
        platform_of(url)


def test_redaction_covers_encoded_and_plain_passwords_and_tokens():
    assert redacted(f"{PASSWORD} or c0rrect/h0rse", f"https://me:{PASSWORD}@db") == "*** or ***"
    assert redacted("bad token abc", "sc://db:15002/;token=abc;use_ssl=true") == "bad token ***"
    flight = "adbc:?uri=grpc://db:1&adbc.flight.sql.authorization_header=Bearer%20abc"
    assert (platform_of(flight), redacted("sent Bearer abc", flight)) == ("adbc", "sent ***")
