"""The Prefect UI, in a real browser."""

import pytest
from helpers import eventually, prefect_http, serving, state_of
from playwright.sync_api import expect

from benchgate.deployments import server

pytestmark = pytest.mark.prefect


@pytest.mark.slow
def test_the_form_starts_a_run_whose_page_shows_its_verdicts(home, page):
    url, elsewhere = server.running().url, []
    page.route(
        lambda address: not address.startswith(url), lambda route: (elsewhere.append(route.request.url), route.abort())
    )
    with serving("form") as (_, deployment):
        page.goto(url)
        page.get_by_role("textbox").fill(server.credentials())
        page.get_by_role("button", name="Login").click()
        page.wait_for_url("**/v2/dashboard*")

        page.goto(f"{url}/v2/deployments/deployment/{deployment}/run")
        form = page.get_by_role("tabpanel", name="Form")
        expect(form.get_by_text("0.001 to 10000")).to_be_visible()
        expect(form.get_by_role("spinbutton", name="Iterations")).to_have_value("3")
        form.get_by_role("button", name="Select Phases").click()
        page.get_by_role("option", name="power").click()
        page.keyboard.press("Escape")
        form.get_by_role("spinbutton", name="Scale Factor").fill("0.01")
        form.get_by_role("spinbutton", name="Iterations").fill("1")
        page.wait_for_timeout(1500)  # the form hands its values on after a pause
        with page.expect_response("**/create_flow_run") as created:
            page.get_by_role("button", name="Submit").click()
        flow_run, api = created.value.json()["id"], prefect_http()
        assert eventually(lambda: state_of(api, flow_run) == "COMPLETED", 150)

    page.goto(f"{url}/v2/runs/flow-run/{flow_run}?tab=Artifacts")
    page.get_by_role("heading", name="verdicts").click()
    expect(page.get_by_role("heading", name="Trial: TPC-H at scale 0.01 on duckdb")).to_be_visible()
    expect(page.get_by_role("cell", name="of 22 timed answers confirmed by polars")).to_be_visible()
    assert elsewhere == []
