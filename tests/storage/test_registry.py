"""Every kind of name that is kept in files follows the same rules."""

import pytest

from benchgate.agents.registry import AGENTS, CASES
from benchgate.contracts.errors import ClientError
from benchgate.results.signers import SIGNERS
from benchgate.storage.names.registered_platforms import PLATFORMS
from benchgate.storage.names.workload_names import WORKLOADS

EVERY = pytest.mark.parametrize("registry", [WORKLOADS, PLATFORMS, AGENTS, CASES, SIGNERS], ids=lambda each: each.kind)


@EVERY
def test_a_name_is_added_replaced_only_when_asked_and_removed(registry, empty_home):
    registry.add("mine", "first", replace=False)
    with pytest.raises(ClientError, match="The name mine is taken"):
        registry.add("mine", "second", replace=False)
    assert (registry.names(), registry.read("mine")) == (["mine"], "first")
    registry.add("mine", "second", replace=True)
    assert registry.read("mine") == "second"
    registry.remove("mine")
    for refused in (registry.read, registry.remove):
        with pytest.raises(ClientError, match=f"VALIDATION_UNKNOWN_{registry.kind.upper()}"):
            refused("mine")


@EVERY
def test_no_name_is_a_path_or_replaces_a_built_in_one_or_a_folder(registry, empty_home):
    registry.file("folder").mkdir(parents=True)
    for name in ("", "../x", ".x", "a b", "x\n", "x" * 61, "folder", *registry.built_in()):
        with pytest.raises(ClientError):
            registry.add(name, "text", replace=True)
    assert registry.names() == [] and not any(path.is_file() for path in empty_home.rglob("*"))
