"""What an agent can name under `mcp --root`, and how much it is sent at once."""

import json
import os
from functools import reduce
from operator import getitem

import pytest
from cited import store_runs
from helpers import BENCHGATE, cli_json
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from benchgate.agents.suites.shop import FILES, write_shop
from benchgate.contracts.errors import ClientError
from benchgate.interfaces.mcp import paging
from benchgate.interfaces.mcp.server import build_server
from benchgate.results import store
from benchgate.runtime.plans.try_variant import plan_try
from benchgate.storage.names.root import VARIABLE

pytestmark = pytest.mark.anyio
OUTSIDE = "VALIDATION_OUTSIDE_ROOT"
TAKING_A_WORKLOAD = {
    "plan_benchmark": {},
    "run_benchmark": {},
    "compare_platforms": {"platforms": ["duckdb", "sqlite"]},
    "check_regression": {"baseline": "duckdb", "candidate": "sqlite"},
    "try_variant": {"variant": "joined"},
    "check_engine": {},
    "bisect_releases": {"platform": "duckdb", "good": "1.4.0", "bad": "1.5.0"},
    "get_query": {"query": "spent"},
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Beside the root lies another whole workload, whose name starts with the root's."""
    for folder in ("root/work/shop", "root-2"):
        write_shop(tmp_path / folder)
    monkeypatch.setenv(VARIABLE, str(tmp_path / "root"))
    return tmp_path / "root/work/shop"


async def ask(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).structured_content


async def codes(client, name):
    calls = {tool: {"benchmark": name, **more} for tool, more in TAKING_A_WORKLOAD.items()}
    calls |= {"check_workload": {"workload": name}, "check_data": {"folder": name}}
    return {(await ask(client, tool, **arguments))["error"]["code"] for tool, arguments in calls.items()}


async def test_165_no_tool_takes_a_folder_outside_the_root(shop, tmp_path, empty_home, monkeypatch):
    (shop.parent / "link").symlink_to(tmp_path / "root-2")
    async with Client(build_server()) as client:
        for name in ("../root-2", "work/../../root-2", str(tmp_path / "root-2"), "work/link", "../absent"):
            assert await codes(client, name) == {OUTSIDE}, name
        for name in ("work/shop", "./work/../work/shop/", str(shop)):
            assert "sum(" in (await ask(client, "get_query", benchmark=name, query="spent"))["sql"].lower()
        (shop / "variants/joined/above.sql").unlink()
        (shop / "variants/joined/above.sql").symlink_to(tmp_path / "root-2/variants/joined/above.sql")
        (shop / "variants/pyvenv.cfg").touch()
        assert await codes(client, "work/shop") == {OUTSIDE}
        monkeypatch.delenv(VARIABLE)  # as on a deployment's runner
        assert await codes(client, str(shop)) == {"VALIDATION_UNKNOWN_BENCHMARK", "VALIDATION_INVALID_FOLDER"}
    assert not list(empty_home.glob("active/*"))


async def test_165_a_workload_that_the_user_registered_keeps_its_name_but_not_its_path(shop, tmp_path, empty_home):
    cli_json("workload", "add", "mine", tmp_path / "root-2")
    async with Client(build_server()) as client:
        assert "sql" in await ask(client, "get_query", benchmark="mine", query="spent")
        refused = await ask(client, "get_query", benchmark=str(tmp_path / "root-2"), query="spent")
    assert refused["error"]["code"] == OUTSIDE


@pytest.mark.parametrize(
    ("setting", "is_inside"),
    [
        ('tables.orders.files = "../../../root-2/orders.csv"', False),
        ('tables.orders.files = "{outside}/*.csv"', False),
        ('tables.orders.files = "**/../../../root-2/orders.csv"', False),
        ('tables.orders.files = ".hidden/orders.csv"', False),
        ('tables.orders.files = "../beside"', False),
        ('queries = "../../../root-2/queries/*.sql"', False),
        ('queries = "../beside/*/*.sql"', False),
        ('tables.orders.files = "../shop/orders.csv"', True),
    ],
)
def test_166_a_workloads_files_must_lie_under_the_root_too(shop, tmp_path, setting, is_inside):
    (shop / ".hidden").symlink_to(tmp_path / "root-2")
    (shop.parent / "beside").mkdir()
    (shop.parent / "beside/link").symlink_to(tmp_path / "root-2/queries")
    (shop / "workload.toml").write_text(f"{setting.format(outside=tmp_path / 'root-2')}\n{FILES['workload.toml']}")
    request = {"benchmark": "work/shop", "variant": "joined"}
    if is_inside:
        assert plan_try(request).runs[0].queries == ("above",)
    else:
        with pytest.raises(ClientError, match=OUTSIDE):
            plan_try(request)


@pytest.mark.prefect
@pytest.mark.slow
async def test_165_a_run_that_the_server_starts_reads_a_folder_under_the_root(home, tmp_path):
    write_shop(tmp_path / "root/shop")
    command = StdioServerParameters(
        command=BENCHGATE, args=["mcp", "--root", str(tmp_path / "root")], env={**os.environ}
    )
    async with Client(command) as client:
        run = await ask(client, "run_benchmark", benchmark="shop", platform="sqlite", queries=["spent"], iterations=1)
        while run["status"] == "running":
            run = await ask(client, "get_run", run_id=run["run_id"], wait_seconds=50)
        report = await ask(client, "get_report", run_id=run["run_id"])
        assert (await ask(client, "verify_writeup", text=report["markdown"]))["verified"]
    assert "sum(" not in report["markdown"].lower()
    assert (run["status"], bool(run["trial_reasons"])) == ("trial", True)


def joined(first, later_pages):
    for addition in (each for page in later_pages for each in page["additions"]):
        *way, key = ["whole", *addition["at"]]
        holder = reduce(getitem, way, first := {"whole": first})
        holder[key] = holder[key] | addition["add"] if isinstance(holder[key], dict) else holder[key] + addition["add"]
        first = first["whole"]
    return {key: value for key, value in first.items() if key != "paging"}


async def test_167_a_long_reply_or_resource_comes_in_pages_that_add_up_to_it(empty_home):
    store_runs(empty_home, stretched=False)
    async with Client(build_server()) as client:
        pages = [json.loads((await client.read_resource("benchgate://results/a184")).contents[0].text)]
        while cursor := pages[-1]["paging"].get("cursor"):
            pages.append(json.loads((await client.read_resource(f"benchgate://pages/{cursor}")).contents[0].text))
        replies = [await ask(client, "verify_writeup", text="Run a184a6.\n\n" + "- Q1 took 337 ms.\n" * 500 + "- 9 h")]
        while cursor := replies[-1]["paging"].get("cursor"):
            replies.append(await ask(client, "get_page", cursor=cursor))
        assert (await ask(client, "get_page", cursor="gone-2"))["error"]["code"] == "VALIDATION_INVALID_CURSOR"
    assert max(map(paging.tokens, pages + replies)) < 25_000
    assert (replies[0]["verified"], replies[0]["claims"][0]["figure"]) == (False, "9 h")
    assert len(joined(replies[0], replies[1:])["claims"]) == 501
    assert joined(pages[0], pages[1:]) == store.read(store.find("a184")).document()


LEAVES = st.floats(allow_nan=False) | st.builds(
    lambda text, times: text * times, st.text(max_size=9), st.integers(0, 900)
)
NESTED = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=9), inner), max_leaves=15
)


@settings(max_examples=12)
@given(NESTED, st.integers(1, 30))
def test_167_any_document_is_cut_into_pages_that_fit(value, copies):
    document = {"status": "trial", "one": value, "many": {str(n): [value] for n in range(copies)}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paging, "PAGE_TOKENS", 1_000)
        pages = [paging.first_page(document)]
        while cursor := pages[-1].get("paging", {}).get("cursor"):
            pages.append(paging.later_page(cursor))
    assert max(map(paging.tokens, pages)) < 1_150
    assert pages[0]["status"] == "trial"
    assert joined(json.loads(json.dumps(pages[0])), json.loads(json.dumps(pages[1:]))) == document
