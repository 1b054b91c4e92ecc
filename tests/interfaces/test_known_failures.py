"""The files that `check` reads and writes: known failures as people save them, and the folder for scripts."""

import pytest

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.cli.known_failures import read_known
from benchgate.reference.outline import find_outline
from benchgate.runtime.reproducers.case_files import FIRST_WORDS, prepare_folder

BOTH = ["Q6", "Q13"]


def read(tmp_path, content):
    (file := tmp_path / "known").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_known(file, find_outline("tpch"))


@pytest.mark.parametrize(
    ("content", "known"),
    [
        ("", []),
        ("# ours\n\nq06\n13  # outer joins\n", BOTH),
        ("Q6\r\nQ13\r\n".encode("utf-8-sig"), BOTH),
        ("Q6\nQ13".encode("utf-16"), BOTH),
        ("6, 13", BOTH),
        ("Q6 wrong  # a query, once\n17-18, 21", ["Q6 wrong", "Q17", "Q18", "Q21"]),
        ('query,note\n# old\nQ6,"bug #1, again"\nQ13,', BOTH),
        ("Q6 3 rows differ\nQ13 unsupported outer joins", BOTH),
        ("Query;Issue\nQ6;12\nQ13;7", BOTH),
        ("query,status\nQ1,right\nQ6,Wrong\nQ13,error", ["Q6 wrong", "Q13 error"]),
        ('Our bugs\n\nnote,Query\n"two\nlines, 7",6\n,13', BOTH),
        ("| query | status |\n|---|---|\n| Q6 | wrong |", ["Q6 wrong"]),
        ("1-3 timeout", ["Q1 timeout", "Q2 timeout", "Q3 timeout"]),
    ],
)
def test_known_failures_are_read_as_people_write_them(tmp_path, content, known):
    assert read(tmp_path, content) == known


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Q6\nQ99", r"Line 2 .* no query 'Q99'"),
        ("Q6, Q99", r"Line 1 .* no query 'Q99'"),
        ('["Q6", "Q13"]', "Write one query on each line"),
        ("Our bugs\nQ6", "Start a comment with #"),
        ("#" * 1_000_001, "larger than 1 MB"),
    ],
    ids=["unknown", "unknown in a list", "JSON", "title", "large"],
)
def test_what_names_no_query_is_refused(tmp_path, content, message):
    with pytest.raises(ClientError, match=message):
        read(tmp_path, content)


def test_only_an_earlier_script_may_be_replaced(tmp_path):
    (tmp_path / "Q1.sql").write_text(f"{FIRST_WORDS} And so on")
    (tmp_path / "Q6.sql").write_text("select 'my own query'")
    assert prepare_folder(tmp_path, ["Q1", "Q2"]) == tmp_path
    with pytest.raises(ClientError, match=r"Q6\.sql exists"):
        prepare_folder(tmp_path, ["Q1", "Q6"])
    with pytest.raises(ClientError, match="Cannot use"):
        prepare_folder(tmp_path / "Q1.sql", ["Q1"])
