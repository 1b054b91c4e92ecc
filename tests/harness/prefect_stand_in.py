"""Run the real flows and stages without Prefect's engine or server. Tests marked `prefect` get the real ones.

A flow or a task is then a plain call, what is published is dropped, and secrets are kept in memory.
"""

from collections import defaultdict
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from uuid import uuid4

import pytest

from benchgate.deployments import server
from benchgate.storage.home import home

SERVER = SimpleNamespace(url="nowhere:", api_url="nowhere:api")
_secrets = defaultdict(dict)  # by home, then by name


class Client(nullcontext):
    def __init__(self, *_, **__):
        super().__init__(self)

    def read_flow_run(self, run_id):
        from prefect.client.schemas.objects import FlowRun

        return FlowRun(id=run_id, flow_id=uuid4(), run_count=1)

    def read_block_documents(self, offset, **_):
        return [SimpleNamespace(name=name) for name in _secrets[home()]][offset:]

    def _drop(self, *_, **__):
        return SimpleNamespace(id=uuid4())

    update_flow_run = set_flow_run_state = create_artifact = update_artifact = _drop

    def __getattr__(self, name):
        pytest.fail(f"Only a real server can {name}. Give this test the mark `prefect`.")


def _run_task(task, parameters, **_):
    from prefect.utilities.annotations import opaque
    from prefect.utilities.callables import call_with_parameters

    given = {name: value.unwrap() if isinstance(value, opaque) else value for name, value in parameters.items()}
    return call_with_parameters(task.fn, given)


def _run_flow(flow, parameters, **_):
    from prefect.context import FlowRunContext

    client = Client()
    with (
        flow.task_runner.duplicate() as runner,
        FlowRunContext.model_construct(
            flow=flow, flow_run=client.read_flow_run(uuid4()), task_runner=runner, client=client
        ),
    ):
        return _run_task(flow, parameters)


def _save(secret, name, **_):
    server.server_file("prefect.db").touch()  # without which benchgate does not ask for any
    _secrets[home()][name] = secret


@contextmanager
def without_prefect():
    from prefect.blocks.system import Secret

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prefect.flow_engine.run_flow", _run_flow)
        patch.setattr("prefect.task_engine.run_task_sync", _run_task)
        patch.setattr("prefect.client.orchestration.SyncPrefectClient", Client)
        patch.setattr("prefect.events.utilities.should_emit_events", lambda: False)
        patch.setattr("prefect.logging.handlers.APILogHandler.emit", lambda *_: None)
        patch.setattr(Secret, "save", _save, raising=False)
        patch.setattr(Secret, "load", lambda name: _secrets[home()][name])
        patch.setattr(Secret, "delete", lambda name: _secrets[home()].pop(name))
        patch.setattr(server, "in_use", lambda: nullcontext(SERVER))
        patch.setattr(server, "kept_alive", nullcontext)
        patch.setattr(server, "running", lambda: SERVER)
        yield
