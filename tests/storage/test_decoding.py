"""Short files are where a statistical detector would guess wrong."""

import pytest

from benchgate.storage.text import decoded


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é", "5 €", "Zürich;Köln", "it\u2019s œ", '<?xml encoding="koi8-r"?>ß'])
def test_text_is_read_as_it_was_saved(text, encoding):
    assert decoded(text.encode(encoding))[0] == text


def test_an_empty_file_is_empty_text_without_a_warning(caplog):
    assert decoded(b"")[0] == ""
    assert not caplog.records
