"""Check that a kit's programs, whoever built them, give the same output as the TPC's own."""

import hashlib
import json
from pathlib import Path

from ....contracts.errors import ExecutionError
from ....storage.files import sha256
from ..tables import SOURCES
from .programs import not_genuine, output_of, pinned
from .refresh import source_file
from .streams import UNREPEATABLE, draw

SEED = 1225054312


def outputs(kit: Path) -> dict[str, str]:
    """Digests of two streams' parameters and of the first refresh set, at scale 1."""
    drawn = [[each for each in stream.items() if each[0] not in UNREPEATABLE] for stream in draw(kit, 1, SEED, 2)]
    with output_of(kit, "dsdgen", "-SCALE", 1, "-UPDATE", 1, "-DIR", ".") as folder:
        files = [file.exists() and sha256(file) for file in (source_file(folder, table, 1) for table in SOURCES)]
    made = {"dsqgen output": drawn, "dsdgen output": files}
    return {name: hashlib.sha256(json.dumps(each).encode()).hexdigest() for name, each in made.items()}


def try_programs(kit: Path) -> None:
    try:
        found = outputs(kit)
    except ExecutionError as error:
        raise not_genuine(error.message) from error
    except (OSError, LookupError, ValueError) as error:
        raise not_genuine("dsqgen does not log the values that it draws") from error
    for name, digest in found.items():
        if digest not in pinned()[name]:
            raise not_genuine(f"the {name} is not the official one")
