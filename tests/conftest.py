"""Every test gets a home of its own. Those that run a flow share one small data set."""

import gc
import logging
import os
import shutil
import tempfile
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import pytest
from forked_workers import forked_workers
from hypothesis import settings
from kept_generator_output import kept_generator_output

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ORACLES = Path(__file__).parents[2] / "shared" / "oracles"
COLLECTED = pytest.StashKey()

gc.set_threshold(20_000, 20, 100)  # a full collection walks through all that the tests have imported


def pytest_itemcollected(item):
    item.config.stash.setdefault(COLLECTED, []).append(item)
    if item.get_closest_marker("prefect") or "page" in item.fixturenames:
        item.add_marker("slow")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    os.environ.pop("PYTEST_CURRENT_TEST", None)  # or each test's commands would start a warm process of their own


@pytest.fixture
def ci_tests(pytestconfig):
    """Every test that .ci/run runs, whichever of them are selected now."""
    if pytestconfig.args_source != pytest.Config.ArgsSource.TESTPATHS:
        pytest.skip("only some files were collected: select this test with -k")
    return [item for item in pytestconfig.stash[COLLECTED] if not item.get_closest_marker("exhaustive")]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Each process starts on an equal share of the list, and takes from another's end when it has finished.

    So one gets the tests on Prefect's server, the others the slow ones with their servers, and all end on quick ones.
    """
    others = getattr(config, "workerinput", {}).get("workercount", 1) - 1 or 1
    on_prefect = [item for item in items if item.get_closest_marker("prefect")]
    slow = [item for item in items if item.get_closest_marker("slow") and not item.get_closest_marker("prefect")]
    quick = iter([item for item in items if not item.get_closest_marker("slow")])
    shares = [on_prefect, *(slow[len(slow) * n // others : len(slow) * (n + 1) // others] for n in range(others))]
    size = len(items) // len(shares)
    items[:] = [*(item for own in shares for item in (*own, *islice(quick, max(0, size - len(own))))), *quick]


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Keeps the tests away from the user's Prefect, home and machine lock."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "BENCHGATE_HOME"))]:
            patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.setenv("BENCHGATE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # or each process that imports numpy spins on every core
        patch.setenv("PYTHONPATH", str(Path(__file__).parent / "faults"))
        with tempfile.TemporaryDirectory(prefix="benchgate-") as temporary:
            Path(temporary).chmod(0o1777)
            patch.setenv("TMPDIR", temporary)
            patch.setattr(tempfile, "tempdir", temporary)
            patch.setattr(os, "sync", lambda: None)  # it would write out every test's files, only to have them deleted
            with forked_workers(), kept_generator_output(tmp_path_factory.mktemp("generated")):
                yield


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """The data gate collects garbage, which would walk through every import and every collected test each time."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def repeatable_seeds(monkeypatch):
    """A run without a seed takes one from the clock. In this process, each test's clock starts at the same time."""
    times = (datetime(2030, 6, 1) + timedelta(minutes=number) for number in count())
    monkeypatch.setattr("benchgate.tasks.benchmark.load.datetime", SimpleNamespace(now=times.__next__))


@pytest.fixture
def few_databases(monkeypatch):
    """A rewrite is tried on 100 generated databases, and not on 500."""
    from benchgate.runtime.reproducers import rewrites

    monkeypatch.setattr(rewrites, "compare_texts", partial(rewrites.compare_texts, databases=100))


@pytest.fixture(scope="session")
def shared_server(isolated, tmp_path_factory):
    from shared_server import SharedServer

    with closing(SharedServer(tmp_path_factory.mktemp("server home"))) as server:
        yield server


@pytest.fixture(autouse=True)
def real_prefect(request, shared_server):
    """Whether this test has it."""
    from prefect_stand_in import without_prefect

    if request.node.get_closest_marker("prefect"):
        yield True
    else:
        shared_server.close()  # even an idle one keeps a processor busy
        with without_prefect():
            yield False


@pytest.fixture(scope="session")
def first_home(isolated, tmp_path_factory):
    """The home of a first run: it has TPC-H at scale 0.01, with its refresh sets."""
    from other_homes import at
    from prefect_stand_in import without_prefect

    from benchgate.deployments.local import run_benchmark

    with at(path := tmp_path_factory.mktemp("first home")), without_prefect():
        result = run_benchmark({"scale_factor": 0.01, "queries": [6]})
    assert result.status == "trial", result.error
    return path


@pytest.fixture(autouse=True)
def empty_home(isolated, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", str(tmp_path / "it's home"))
    return tmp_path / "it's home"


@pytest.fixture(autouse=True)
def own_log():
    """A run sends Python's logging to a file in its home, which is gone by the next test."""
    yield
    for logger in (logging.getLogger(), logging.getLogger("prefect._internal")):
        for handler in [each for each in logger.handlers if each.name == "benchgate.deployments.api"]:
            logger.removeHandler(handler)
            handler.close()
    logging.captureWarnings(False)


@pytest.fixture
def home(first_home, empty_home, real_prefect, shared_server):
    """A home with warm caches and no results."""
    from helpers import detached_runs_in, eventually

    for cache in ("keys", "data", "refresh", "databases"):
        shutil.copytree(first_home / cache, empty_home / cache)
    if real_prefect:
        shared_server.serve(empty_home)
    yield empty_home
    if real_prefect:
        eventually(lambda: not detached_runs_in(empty_home), 300)  # one goes on writing after its result is stored
    own_server = not real_prefect and (empty_home / "prefect" / "address.json").exists()
    shutil.rmtree(empty_home, ignore_errors=True)  # which frees the disk, and ends such a server
    assert not own_server, "A process of this test started a Prefect server. Give the test the mark `prefect`."


@pytest.fixture(scope="session")
def large_caches(tmp_path_factory):
    return {cache: tmp_path_factory.mktemp(cache) for cache in ("data", "answers")}


@pytest.fixture
def shared_data(home, large_caches):
    """For runs at scale 1 that damage nothing. The first makes the data and the expected answers for all."""
    for cache, folder in large_caches.items():
        shutil.rmtree(home / cache, ignore_errors=True)
        (home / cache).symlink_to(folder)


@pytest.fixture
def any_run(home):
    """Runs the public flow in this process. By default one short iteration at scale 0.01."""
    from benchgate.deployments.local import run_benchmark

    return lambda **request: run_benchmark({"scale_factor": 0.01, "iterations": 1, "warmup": 0, "seed": 7, **request})


@pytest.fixture
def run(any_run):
    """Some folders narrow this to their benchmark."""
    return any_run


@pytest.fixture(scope="session")
def kit_home(isolated, tmp_path_factory):
    """A home with the kit from the pinned wheel."""
    from benchgate.reference.tpcds import OUTLINE

    path = tmp_path_factory.mktemp("kit home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHGATE_HOME", str(path))
        OUTLINE.load_kit().add(None, print)
    return path


@pytest.fixture(scope="session")
def tpcds_home(kit_home):
    """The same home, with verified data at scale 0.01 and its refresh sets."""
    from benchgate.gates.data import Dataset
    from benchgate.reference.tpcds import OUTLINE

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHGATE_HOME", str(kit_home))
        dataset = Dataset(OUTLINE.load(), 0.01)
        dataset.verify(dataset.generate())
        dataset.benchmark.generate_refreshes(0.01, 1, 4, kit_home / "refresh/tpcds/sf0.01")
    return kit_home


@pytest.fixture(scope="session")
def oracles():
    """Expected values from the official tools, which are kept outside the project."""
    if not ORACLES.is_dir():
        pytest.skip("the official digests and answers are not in ../shared/oracles")
    return ORACLES


@pytest.fixture(scope="module")  # an idle server takes more processor time than a new start
def s3(isolated, tmp_path_factory):
    """SeaweedFS on loopback. Tests that use it are slow."""
    from seaweed import seaweed

    with seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def bucket(s3):
    """benchgate's folder under a prefix that no other test uses."""
    from benchgate.storage.bucket_url import parse_bucket

    return parse_bucket(s3.url())


@pytest.fixture(scope="module")
def dask_scheduler(isolated, tmp_path_factory):
    from dask_cluster import dask_cluster

    with dask_cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def dask(dask_scheduler):
    """A Dask cluster on loopback, with two workers. Tests that use it are slow."""
    dask_scheduler.reset()
    return dask_scheduler


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        assert not os.environ.get("CI"), "CI needs Chromium"
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield page
