"""The contract's tests on Delta and Iceberg are slow, as they import those libraries in every worker.

A class may name the inherited tests that are `exhaustive` for its engine.
"""

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if hasattr(item, "callspec") and item.callspec.params.get("in_place") in ("delta", "iceberg"):
            item.add_marker("slow")
        if item.originalname in getattr(item.cls, "exhaustive", ()):
            item.add_marker("exhaustive")


@pytest.fixture(scope="module")
def quick_jvms():
    """A JVM that lives for seconds spends half its time in the optimising compiler, and much of the rest verifying."""
    options = "-XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", options)
        yield
