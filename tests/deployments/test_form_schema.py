"""The deployments take what people type into the form."""

import pytest
from helpers import prefect_http

from benchgate.deployments.api import prefect_api
from benchgate.deployments.definitions import deployments
from benchgate.runtime.jobs.journal import log_file
from benchgate.runtime.plans.benchmark import make_plan

pytestmark = pytest.mark.prefect


def test_each_form_begins_with_its_required_fields_and_gives_help_on_all():
    for deployment in deployments("any"):
        [model] = deployment._parameter_openapi_schema.definitions.values()
        fields, required = model["properties"], model.get("required", [])
        assert sorted(fields, key=lambda name: fields[name]["position"])[: len(required)] == required
        assert all(rules["description"] for rules in fields.values())


def test_the_api_takes_typed_queries_settings_and_platforms_but_no_sql_or_url(home):
    with prefect_api(log_file("benchgate")):
        ids = {each.flow_name: each.apply() for each in deployments("typed")}
    api = prefect_http()

    def create(request, flow="benchmark"):
        return api.post(f"/deployments/{ids[flow]}/create_flow_run", json={"parameters": {"request": request}})

    try:
        for typed in (
            {"queries": "1,6", "settings": {"threads": 1}},
            {"queries": ["1, 6"], "settings": '{"threads": 1}'},
            {"queries": "1 6", "settings": "threads = 1\n", "concurrency": "1 2"},
            {"queries": "q1\nQ6\n", "settings": " threads=1"},
            {"queries": [1, "Q6"], "settings": "threads=1"},
            {"queries": "1-6", "skip": "2-5", "platform": "duckdb@1.5.6:threads=1"},
        ):
            plan = make_plan(create(typed).raise_for_status().json()["parameters"]["request"])
            assert (plan.queries, plan.request.settings) == (("Q1", "Q6"), {"threads": "1"})
        create({"platforms": "duckdb:threads=1, polars", "queries": "1,6"}, "comparison").raise_for_status()
        for refused in (
            {"platform": "duckbd:threads=1"},
            {"platform": "postgresql://me:secret@db/x"},
            {"queries": "select * from orders"},
            {"settings": "threads=1; drop table orders"},
            {"settings": {"threads": [1]}},
        ):
            assert create(refused).status_code == 409, refused
    finally:
        for deployment in ids.values():
            api.delete(f"/deployments/{deployment}")
