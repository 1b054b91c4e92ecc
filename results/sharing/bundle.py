"""A bundle is a ZIP file of `results/ID.json` and `plans/ID.json`. Each file in it carries its own signature."""

import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from secrets import token_hex
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ...contracts.errors import ClientError
from .. import store

LARGEST_BYTES = 100_000_000
LARGEST_UNPACKED_BYTES = 1_000_000_000
MOST_FILES = 30_000
LARGEST_MEMBER_BYTES = 200_000_000
MEMBER = re.compile(r"(?:[^/]+/)?(results|plans)/[^/]+\.json")  # zipping it again often adds a folder on top
ADDED_BY_DESKTOPS = re.compile(r"__MACOSX/.*|(.*/)?(\.DS_Store|Thumbs\.db)|.*/")
EXPORT_AGAIN = "Ask for the bundle again, as `benchgate export` wrote it."


@dataclass(frozen=True)
class Member:
    section: str  # results or plans
    name: str  # for messages
    copy: Path


def unpack(file: Path, scratch: Path) -> list[Member]:
    """Copy out a bundle's files, or a single result file. No name in a bundle is ever used as a path."""
    if not file.is_file():
        raise _unreadable(file, "it is not a file" if file.exists() else "it does not exist", "Check the path.")
    try:
        with file.open("rb") as opened:
            is_bundle = opened.read(2) == b"PK"
        check_limit(file, "has", file.stat().st_size, LARGEST_BYTES if is_bundle else store.LARGEST_BYTES)
        if not is_bundle:
            return [Member("results", str(file), shutil.copyfile(file, scratch / token_hex(8)))]
        with ZipFile(file) as archive:
            check_size(file, archive.infolist())
            members = [_copied(archive, entry, section, scratch) for entry, section in list(_entries(file, archive))]
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise _unreadable(file, f"it is damaged or cut short ({str(error)[:200]})") from None
    except PermissionError as error:
        raise _unreadable(file, str(error.strerror).lower(), "Make the file readable.") from None
    if not any(member.section == "results" for member in members):
        raise _unreadable(file, "it holds no result")
    return members


def check_size(file: Path, entries: Sequence[ZipInfo]) -> None:
    """The sizes that a bundle states can be relied on, because `zipfile` never unpacks more than those."""
    if len(entries) > MOST_FILES:
        raise _too_large(f"{file} holds {len(entries):,} files, and the limit is {MOST_FILES:,}.")
    sizes = [entry.file_size for entry in entries]
    check_limit(file, "unpacks to", sum(sizes), LARGEST_UNPACKED_BYTES)
    check_limit(file, "holds a file that unpacks to", max(sizes, default=0), LARGEST_MEMBER_BYTES)


def _entries(file: Path, archive: ZipFile) -> Iterator[tuple[ZipInfo, str]]:
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if PureWindowsPath(name).anchor or ".." in name.split("/"):
            message = f"{file} holds the path {entry.filename[:200]!r}, which leads out of benchgate's home."
            raise ClientError("BUNDLE_UNSAFE_PATH", message, "benchgate did not write this bundle.", EXPORT_AGAIN)
        if ADDED_BY_DESKTOPS.fullmatch(name):
            continue
        if not (known := MEMBER.fullmatch(name)):
            raise _unreadable(file, f"it holds {name[:200]!r}, which is neither a result nor a run's plans")
        if entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise _unreadable(file, "it is encrypted, or compressed by another method than Deflate")
        yield entry, known[1]


def _copied(archive: ZipFile, entry: ZipInfo, section: str, scratch: Path) -> Member:
    with archive.open(entry) as source, (copy := scratch / token_hex(8)).open("xb") as target:
        shutil.copyfileobj(source, target)
    return Member(section, f"{entry.filename[:200]} in {archive.filename}", copy)


def check_limit(file: Path, verb: str, size: int, limit: int) -> None:
    if size > limit:
        raise _too_large(f"{file} {verb} {size / 1e6:,.1f} MB, and the limit is {limit / 1e6:,.0f} MB.")


def _too_large(message: str) -> ClientError:
    cause = "It holds too many runs, or is not a bundle that benchgate wrote."
    return ClientError("BUNDLE_TOO_LARGE", message, cause, "Export the runs in several smaller bundles.")


def _unreadable(file: Path, problem: str, action: str = EXPORT_AGAIN) -> ClientError:
    cause = "The path is mistyped, or the file is of another kind, or was changed on its way."
    return ClientError("BUNDLE_UNREADABLE", f"{file} cannot be imported: {problem}.", cause, action)
