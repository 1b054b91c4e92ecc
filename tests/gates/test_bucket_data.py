"""The data gate on a real S3 server: nothing in a bucket is trusted until it has been checked."""

import json
import shutil
import socket

import pytest

from benchgate.contracts.errors import BenchgateError
from benchgate.gates.data import Dataset
from benchgate.gates.data.objects import check_unchanged
from benchgate.gates.data.places import BucketPlace
from benchgate.gates.load.bucket_tables import tables_in_bucket
from benchgate.reference.outline import find_outline
from benchgate.storage import object_store
from benchgate.storage.bucket_url import parse_bucket

pytestmark = pytest.mark.slow
PINNED, UNPINNED = 0.01, 0.008


def verified(bucket, scale=PINNED):
    """The data, and whether it was there already."""
    dataset = Dataset(find_outline("tpch").load(), scale, bucket=bucket)
    generated = dataset.generate()
    return dataset.verify(generated), generated.cached


def rewrite(uri, store, change):
    content = change(object_store.opened(uri, store).read())
    with object_store.filesystem(store).open_output_stream(object_store.key(uri)) as stream:
        stream.write(content)


def flipped(content):
    return content[:100] + bytes([content[100] ^ 1]) + content[101:]


def failure(work, *arguments):
    with pytest.raises(BenchgateError) as caught:
        work(*arguments)
    return caught.value


DAMAGE = {
    "was replaced": lambda uri, store: rewrite(uri, store, flipped),
    "was replaced.": lambda uri, store: rewrite(uri, store, lambda content: content[:-500]),
    "is missing": object_store.remove_object,
    "is new": lambda uri, store: object_store.copy(uri, f"{uri.rpartition('/')[0]}/more/rows", store),
}


def test_the_bucket_holds_the_data_and_a_home_that_lost_its_own_generates_nothing(bucket, empty_home):
    object_store.write_text(neighbour := f"{bucket.uri}-not-ours/file", "theirs", bucket.store)
    first, _ = verified(bucket)
    assert not list(empty_home.rglob("*.parquet"))
    for lost, method in (["data"], "hashed again"), (["data", "keys"], "matched the pinned digests"):
        for name in lost:
            shutil.rmtree(empty_home / name)
        again, cached = verified(bucket)
        assert (cached, again.method, again.tables) == (True, method, first.tables)
    check_unchanged(first.snapshots)
    object_store.remove(bucket.uri, bucket.store)
    assert verified(bucket)[1] is False
    assert object_store.read_text(neighbour, bucket.store) == "theirs"


def test_a_forged_manifest_vouches_for_nothing(bucket):
    data, _ = verified(bucket, UNPINNED)
    [uri], store = data.tables["nation"].files, bucket.store
    honest = object_store.digest(uri, store)
    rewrite(uri, store, flipped)
    [manifest] = (each for each in object_store.listing(bucket.uri, store) if each.endswith(".json"))
    forged = object_store.read_text(manifest, store).replace(honest.sha256, object_store.digest(uri, store).sha256)
    object_store.write_text(manifest, forged, store)
    assert verified(bucket, UNPINNED)[1] is False
    assert object_store.digest(uri, store) == honest


@pytest.mark.parametrize("complaint", DAMAGE, ids=["same size", "cut short", "missing", "added"])
def test_a_damaged_object_is_caught_during_a_run_or_before_it_and_the_next_run_mends_it(bucket, complaint):
    data, _ = verified(bucket)
    [uri] = data.tables["nation"].files
    DAMAGE[complaint](uri, bucket.store)
    error = failure(check_unchanged, data.snapshots)
    assert (error.code, list(error.details["objects"].values())) == ("DATA_VERIFICATION_FAILED", [complaint.strip(".")])
    assert verified(bucket)[0].tables == data.tables

    DAMAGE[complaint](uri, bucket.store)
    error = failure(verified, bucket)
    assert (error.code, error.details["table"]) == ("DATA_VERIFICATION_FAILED", "nation")
    assert verified(bucket)[0].tables == data.tables


@pytest.mark.parametrize("format", ["delta", "iceberg"])
def test_a_table_in_the_bucket_is_written_once_and_afresh_if_its_log_changes(bucket, format):
    data, source = verified(bucket)[0], find_outline("tpch").load()

    def placed():
        return tables_in_bucket(source, data, format, bucket, lambda *_: None)

    first = placed()
    assert placed().in_place == first.in_place
    stored = first.in_place.tables["orders"]
    log = next(uri for uri in object_store.listing(stored.location, bucket.store) if uri.endswith(".json"))
    rewrite(log, bucket.store, lambda content: json.dumps({}).encode())
    assert f"{log} was altered" in failure(placed).message
    assert placed().in_place.tables["orders"].files != stored.files
    assert failure(check_unchanged, first.snapshots).code == "DATA_VERIFICATION_FAILED"


def test_a_store_that_cannot_be_used_says_why_and_hides_the_keys(s3):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for wrong, cause in (
            ({"secret_key": "not-the-secret"}, "secret key is wrong"),
            ({"bucket": "absent"}, "bucket does not exist"),
            ({"port": closed.getsockname()[1]}, "server is down"),
        ):
            bucket = parse_bucket(s3.url(**wrong))
            error = failure(object_store.check_reachable, bucket.uri, bucket.store)
            assert cause in error.likely_cause
            assert not any(key in str(error.as_dict()) for key in bucket.store.secrets)


def test_a_table_may_have_any_name(bucket, tmp_path):
    (file := tmp_path / "rows").write_text("rows")
    place, name = BucketPlace(bucket), "_it's {a}* 100%é!/_it's {a}* 100%é!.1.parquet"
    place.put(file, name)
    assert place.sizes() == {name: 4}
    assert not set(place.address(name)) & set("' {}*%é")
