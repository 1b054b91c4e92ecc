"""Every kind of folder that benchgate makes in the home. `data clean` clears each `SignedCache` that is declared here.

Everything in a cache can be made again, though a checkpoint only by a new run. `unmarked` recognises what the first
releases left, which wrote no markers, so a new cache needs none.
"""

from collections.abc import Callable
from pathlib import Path

from .home import folder, home
from .ownership import SCALE, SUFFIXES, OwnFolders
from .signed_cache import SignedCache, any_note

UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TEMPORARY = r"tmp[a-z0-9_]{8}/.+"
DATA_FILE = r"(?P<table>[^/]+)/(?P=table)\.\d+\.parquet"


def _has(pattern: str, test: Callable[[Path], object] = bool) -> Callable[[Path], bool]:
    return lambda folder: any(map(test, folder.glob(pattern)))


def _is_data(folder: Path) -> bool:
    note = any_note(folder / "manifest.json")
    return ".s3-" in folder.name or bool(note and note.get("benchmark") in (None, folder.parent.name))


def _is_environment(folder: Path) -> bool:
    return f"{folder.name.removesuffix('.draft')}.draft" in (folder / "bin" / "activate").read_text(errors="replace")


def _is_server(folder: Path) -> bool:
    names = {file.name for file in folder.iterdir()}
    return bool(names & {"start.lock", "users.lock"}) or names == {"password"}


WORK = SignedCache("work/benchgate-scratch", ".+", unmarked=Path.is_dir)
WORKLOAD_TABLES = SignedCache(
    "data/workload-tables",
    r"[0-9a-f]{32}(\.lock|\.draft/.+|/table\.(json|parquet))",
    note="{key:.32}/table.json",
    unmarked=Path.is_dir,
)
DIGESTS = SignedCache("data/file-digests", r"\d+-\d+\.json", note="{name}.json")
DATA_SCRATCH = SignedCache(
    "data/{}/sf{:g}.scratch",
    f"{TEMPORARY}|{DATA_FILE}",
    named=rf"{SCALE}{SUFFIXES}\.scratch",
    unmarked=_has("tmp????????/*/*.parquet"),
)
DATA = SignedCache(
    "data/{}/sf{:g}",
    rf"manifest\.json|{DATA_FILE}",
    named=rf"(?!.*\.scratch){SCALE}",
    note="manifest.json",
    unmarked=_is_data,
)
LINKS = SignedCache("tables/{}/sf{:g}/links", r".+/\d+\.parquet", unmarked=_has("**/0.parquet", Path.is_symlink))
TABLES = SignedCache(
    "tables/{}/sf{:g}/{}",
    rf"\.[^/]+\.json|.+/_delta_log/(\d{{20}}\..+|_last_checkpoint)|.+/[^/]*{UUID}[^/]*",
    named="delta|iceberg",
    note=".{name}.json",
    unmarked=_has(".*.json", any_note),
)
REFRESH_SETS = SignedCache(
    "refresh/{}/sf{:g}",
    rf"\d+\.json|\w+\.\d+\.parquet|{TEMPORARY}",
    note="{name}.json",
    unmarked=_has("*.json", any_note),
)
DATABASES = SignedCache(
    "databases/{}/sf{:g}/{}",
    ".+",
    named=r".+-[0-9a-f]{20}(-[0-9a-f]*)?",
    lists_files=True,
    unmarked=_has("note.json", any_note),
)
PASSED_CHECKS = SignedCache(
    "qualifications/{}", r"[0-9a-f]{20}\.json", note="{key:.20}.json", unmarked=_has("*.json", any_note)
)
ANSWERS = SignedCache("answers/{}", rf"{SCALE}(/\d+)?/[0-9a-f]{{64}}", note="{key}", unmarked=_has("sf*/[0-9]*"))
ENVIRONMENTS = SignedCache(
    "environments/{}",
    r"(bin|etc|include|lib|lib64|share)(/.+)?|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock",
    named=r".+-\w+-\d+",
    unmarked=_is_environment,
)
CHECKPOINTS = SignedCache(
    "checkpoints/{}",
    r"lock|checkpoint\.json|answers\.arrows|databases/.+",
    named=r"\w+",
    note="checkpoint.json",
    unmarked=_has("checkpoint.json", any_note),
)

IMPORTS = OwnFolders("import", ".+")
KITS = OwnFolders("kits/{}", r"note\.json|\w+\.tpl|tpcds\.idx|ds[dq]gen", r"\w+", _has("note.json", any_note))
SERVER = OwnFolders("prefect", ".+", unmarked=_is_server)

_KINDS = [kind for kind in globals().values() if isinstance(kind, OwnFolders)]
_CACHES = [kind for kind in _KINDS if isinstance(kind, SignedCache)]
CACHES = tuple({cache.place.partition("/")[0]: None for cache in _CACHES})  # their folders at the top of the home


def is_own(folder: Path) -> bool:
    return any(kind.owns(folder) for kind in _KINDS)


def checkpointed_runs() -> list[str]:
    return [kept.name.partition(".")[0] for kept in CHECKPOINTS.folders()]


def work_folder() -> Path:
    """Scratch space for the job that holds the machine lock."""
    return home() / WORK.place


def ready_work_folder() -> Path:
    return folder(WORK.place)


def clear_caches() -> tuple[int, list[Path]]:
    """The bytes freed, and what benchgate did not make, by its topmost file or folder."""
    freed = sum(cache.clear() for cache in _CACHES)
    return freed, sorted(path for top in CACHES for path in home().glob(f"{top}/*") if path != work_folder())
