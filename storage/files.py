"""Atomic writes, file digests, and file locks that are released when their process ends."""

import errno
import fcntl
import hashlib
import json
import os
import re
import secrets
import shlex
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..contracts.errors import ClientError, PlatformError, invalid
from .home import unusable


def write_atomically(path: Path, text: str, *, mode: int = 0o644, durable: bool = True) -> None:
    with _draft(path, text, mode, durable) as draft:
        draft.replace(path)


def write_once(path: Path, text: str, *, mode: int = 0o644) -> None:
    """Create a file whole. Raises FileExistsError rather than replace one."""
    with _draft(path, text, mode, durable=True) as draft:
        os.link(draft, path)


@contextmanager
def _draft(path: Path, text: str, mode: int, durable: bool) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def check_new(target: Path, option: str) -> None:
    """For a file that the user names with this option. A link counts, even if it leads nowhere."""
    if os.path.lexists(target):
        raise _taken(target, option)


@contextmanager
def writing(target: Path, option: str) -> Iterator[None]:
    """Blames the option that names the target if that cannot be written. A full disk is no fault of the option."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.ENOSPC or not error.strerror:
            raise
        action = "Name a folder that you may write." if option == "folder" else f"Choose another --{option}."
        raise invalid(option, f"Cannot write {target}: {error.strerror}.", action) from error


@contextmanager
def new_file(target: Path, option: str) -> Iterator[Path]:
    """A draft to fill, which then becomes `target`. Replaces nothing, not even a file that appears meanwhile."""
    check_new(target, option)
    draft = target.parent / f".benchgate-{secrets.token_hex(8)}.draft"
    with writing(target, option):
        try:
            yield draft
            target.touch(exist_ok=False)  # claims the name, also on a disk without hard links
            draft.replace(target)
        except FileExistsError:
            raise _taken(target, option) from None
        finally:
            with suppress(OSError):
                draft.unlink()


def check_new_folder(folder: Path) -> None:
    """An empty folder will do, if another can take its place."""
    is_empty = folder.is_dir() and not any(folder.iterdir())
    if folder.is_symlink() or (folder.exists() and (not is_empty or folder.is_mount() or folder.samefile("."))):
        raise invalid("folder", f"{folder} exists, and benchgate overwrites nothing.", "Name a new folder.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A draft that only this user can read. It lies a level down, so what a killed command leaves is no workload."""
    with writing(folder, "folder"):
        check_new_folder(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        work = TemporaryDirectory(prefix=f"{folder.name[:50]}.unfinished-", dir=folder.parent.absolute())
    with work:
        (draft := Path(work.name, "_draft")).mkdir(mode=0o700)
        yield draft
        check_new_folder(folder)
        draft.rename(folder)  # which fails rather than replace anything that has content


def _taken(target: Path, option: str) -> ClientError:
    return invalid(option, f"{target} already exists.", f"Choose another --{option}, or move that file away.")


def stored_secret(path: Path) -> str:
    """A random secret that is made on first use and that only its owner can read. A damaged one is refused."""
    if not os.path.lexists(path):
        with suppress(FileExistsError):
            write_once(path, secrets.token_urlsafe(32), mode=0o600)
    try:
        secret = path.read_text("ascii", errors="replace").strip()
    except PermissionError as error:
        raise unusable(f"Cannot read {path}: {error.strerror}.") from error
    except OSError as error:
        raise damaged_key(path, f"cannot be read ({error.strerror})") from error
    # Whoever knows that a key was emptied, cut short or filled with one character can compute it.
    if not re.fullmatch(r"[A-Za-z0-9_-]{43}", secret) or len(set(secret)) < 12:
        raise damaged_key(path, "is not a key that benchgate made" if secret else "is empty")
    return secret


def damaged_key(path: Path, problem: str) -> PlatformError:
    return PlatformError(
        "KEY_DAMAGED",
        f"The key file {path} {problem}.",
        "It was cut short by a crash or a full disk, or was overwritten.",
        f"Restore it from a backup. Or delete it, and have a new key in its place: rm -r {shlex.quote(str(path))}",
        file=str(path),
    )


def sha256(path: Path) -> str:
    """In large pieces: beside a busy thread, hashlib.file_digest waits for the interpreter after every 256 kB."""
    with path.open("rb", buffering=0) as file:
        digest, piece = hashlib.sha256(), memoryview(bytearray(min(2**24, 4096 + path.stat().st_size)))
        while size := file.readinto(piece):
            digest.update(piece[:size])
    return digest.hexdigest()


def sha256_of_values(*values: object) -> str:
    """For cache keys and identities. What JSON cannot hold counts by its `repr`."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()


def sha256_of_each(paths: Iterable[Path], digest: Callable[[Path], str] = sha256) -> dict[Path, str]:
    largest_first = sorted(paths, key=lambda path: -path.stat().st_size)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(largest_first, pool.map(digest, largest_first), strict=True))


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True, mode: int = 0o644) -> Iterator[bool]:
    """Hold a lock for the length of the block. Without `wait`, yields False if someone else has it."""
    try:
        descriptor = _open_lock(path, mode)
    except PermissionError as error:
        raise _cannot_lock(path, error, "It belongs to another user, or its folder is read-only.") from error
    try:
        yield _acquire(path, descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    finally:
        os.close(descriptor)


def _open_lock(path: Path, mode: int) -> int:
    """For writing if that is allowed, because NFS gives an exclusive lock on no other file."""
    if not os.path.lexists(path):
        with suppress(FileExistsError):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)
            with suppress(OSError):
                os.fchmod(descriptor, mode)  # our umask must not lock other users out
            return descriptor
    try:
        return os.open(path, os.O_RDWR)
    except OSError:
        return os.open(path, os.O_RDONLY)


def _cannot_lock(path: Path, error: OSError, cause: str) -> PlatformError:
    action = f"Have its owner run: chmod a+rw {shlex.quote(str(path))}. Or use a home and a TMPDIR on a local disk."
    return PlatformError("HOME_UNUSABLE", f"Cannot lock {path}: {error.strerror}.", cause, action)


def is_locked(path: Path) -> bool:
    """Whether a living process holds the lock exclusively."""
    if not path.exists():
        return False
    with locked(path, shared=True, wait=False) as free:
        return not free


def _acquire(path: Path, descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how)
    except BlockingIOError:
        return False
    except OSError as error:
        raise _cannot_lock(
            path, error, "Its file system has no locks, or none for a file that is read-only."
        ) from error
    return True
