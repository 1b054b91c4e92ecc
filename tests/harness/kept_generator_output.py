"""The generator takes two seconds to start at any scale, so it makes each small data set once, and tests get copies.

It runs again if anything differs that its output could depend on: the program, its arguments, or the number of cores.
"""

import shutil
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

from benchgate.machine.memory import cores
from benchgate.reference import tpcgen

LARGEST_SCALE = 0.011  # 0.01 reaches the generator as a little more


def kept_generator_output(folder):
    run_child, kept = tpcgen.run_child, {}

    def run_or_copy(command):
        words = list(map(str, command))
        if float(words[words.index("--scale-factor") + 1]) > LARGEST_SCALE:
            return run_child(command)
        at = words.index("--output-dir") + 1
        before, wanted, after = words[:at], words[at], words[at + 1 :]
        if (key := (*before, *after, cores())) not in kept:
            code, output = run_child([*before, own := Path(mkdtemp(dir=folder)), *after])
            if code:
                return code, output
            kept[key] = own
        shutil.copytree(kept[key], wanted, copy_function=shutil.copy, dirs_exist_ok=True)
        return 0, ""

    return patch.object(tpcgen, "run_child", run_or_copy)
