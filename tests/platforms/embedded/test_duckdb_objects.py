import io
from concurrent.futures import ThreadPoolExecutor

from pyarrow.fs import LocalFileSystem

from benchgate.platforms.auditors.duckdb_objects import ObjectFileSystem


def test_a_seek_by_another_thread_does_not_move_this_threads_next_read(tmp_path):
    (tmp_path / "file").write_bytes(b"0123456789")
    with ObjectFileSystem(LocalFileSystem()).open(str(tmp_path / "file")) as file, ThreadPoolExecutor(1) as other:
        file.seek(2)
        other.submit(file.seek, -3, io.SEEK_END).result()
        assert (file.read(2), file.read(1), other.submit(file.read).result()) == (b"23", b"4", b"789")
