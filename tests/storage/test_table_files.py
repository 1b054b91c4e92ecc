"""The finder and the CSV reader that workloads, `data check` and question sets share."""

import gzip

import pytest
from user_data import write

from benchgate.contracts.errors import ClientError
from benchgate.storage.tables.delimited import HEAD_BYTES, find_layout, read_head
from benchgate.storage.tables.finder import files_under, partition_of

LAYOUTS = {
    "decimal commas": ("a;price, EUR\n1;2\n3;4,5\n", ";", 0),
    "a title with another delimiter": ("Sales, net\n\na|b\n1|2\n3|4\n", "|", 2),
    "a padded title": ("Sales;;\n;;\na;b;c\n1;2;3\n", ";", 2),
    "an index of pandas": (",a\n0,x\n", ",", 0),
    "commas within quotes": ('a;"b,c"\n1;"x,\ny,z"\n', ";", 0),
    "both in every line": ('price, EUR;b\n1,5;"x"\n', ";", 0),
    "one column": ("a\nb\n", ",", 0),
    "nothing": ("", ",", 0),
}


@pytest.mark.parametrize(("text", "delimiter", "titles"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_delimiter_and_the_first_row_are_found(text, delimiter, titles):
    layout = find_layout(text.splitlines(keepends=True))
    assert (layout.delimiter, layout.rows[0].line) == (delimiter, titles)


def test_the_first_row_that_the_caller_knows_begins_the_table():
    lines = ["Made in;2024\n", "7;\n", "8;x\n"]
    assert find_layout(lines, lambda cells: cells[0].isdigit()).rows[0].cells == ["7", ""]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
def test_the_head_of_a_large_file_ends_on_a_whole_character(tmp_path, encoding):
    line = "€" * 999 + "\n"
    content = ("\ufeff" * ("16" in encoding) + line * (HEAD_BYTES // 1000)).encode(encoding)
    lines, _ = read_head(write(tmp_path, {"t.csv.gz": gzip.compress(content)}) / "t.csv.gz")
    assert {each.strip() for each in lines} == {line.strip()}


def test_parts_come_in_order_and_a_table_with_a_log_counts_as_one(tmp_path):
    names = ["p=a%2Fb/10.csv", "p=a%2Fb/2.csv", ".crc", "~$t.csv", "venv/pyvenv.cfg", "lake/_delta_log/0.json", "old"]
    found = list(files_under(write(tmp_path, dict.fromkeys(names, "")), lambda path: path.name == "old"))
    assert [str(path.relative_to(tmp_path)) for path in found] == ["lake", "p=a%2Fb/2.csv", "p=a%2Fb/10.csv"]
    assert partition_of(found[1], tmp_path) == {"p": "a/b"}


def test_a_link_back_to_its_own_folder_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(ClientError, match="more than 10 levels"):
        list(files_under(tmp_path, lambda path: False))
