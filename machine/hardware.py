"""Describe this machine, as far as this process may use it."""

import platform
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from ..contracts.evidence import System
from ..storage.home import folder
from .memory import cores, memory_bytes

CPU_INFO = Path("/proc/cpuinfo")
ARM_MAKERS = {
    "0x41": "ARM",
    "0x43": "Cavium",
    "0x46": "Fujitsu",
    "0x48": "HiSilicon",
    "0x4e": "NVIDIA",
    "0x51": "Qualcomm",
    "0x61": "Apple",
    "0xc0": "Ampere",
}
ARM_PARTS = {
    ("0x41", "0xd03"): "ARM Cortex-A53",
    ("0x41", "0xd08"): "ARM Cortex-A72",
    ("0x41", "0xd0b"): "ARM Cortex-A76",
    ("0x41", "0xd0c"): "ARM Neoverse-N1",
    ("0x41", "0xd40"): "ARM Neoverse-V1",
    ("0x41", "0xd49"): "ARM Neoverse-N2",
    ("0x41", "0xd4f"): "ARM Neoverse-V2",
}


def this_system() -> System:
    return System(
        os=platform.platform(),
        architecture=platform.machine(),
        cpu=_cpu_model(),
        cores=cores(),
        memory_bytes=memory_bytes(),
        free_disk_bytes=shutil.disk_usage(folder()).free,
        python=platform.python_version(),
    )


def _cpu_model() -> str:
    with suppress(OSError):
        if name := cpu_name(CPU_INFO.read_text()):
            return name
    if platform.system() == "Darwin":
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    return platform.processor() or "unknown"


def cpu_name(info: str) -> str:
    """From the text of /proc/cpuinfo. ARM gives only a maker's and a part's number, for each kind of core."""

    def values(field: str) -> list[str]:
        return re.findall(rf"^{field}[ \t]*:[ \t]*(.*\S)", info, re.MULTILINE)

    parts = sorted(set(zip(values("CPU implementer"), values("CPU part"), strict=False)))
    names = [ARM_PARTS.get((by, part)) or f"{ARM_MAKERS.get(by, f'ARM maker {by}')} part {part}" for by, part in parts]
    return " + ".join(names or [*values("model name"), *values("cpu"), *values("uarch")][:1])
