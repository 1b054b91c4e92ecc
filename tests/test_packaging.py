import shutil
import subprocess
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    packages = [folder for folder in source.iterdir() if (folder / "__init__.py").exists()]
    files = [
        *source.glob("*.py"),
        source / "py.typed",
        *(f for folder in packages for f in folder.rglob("*") if f.is_file()),
    ]
    expected = {f"benchgate/{file.relative_to(source)}" for file in files}
    subprocess.run([find_uv_bin(), "build", "--quiet", "--wheel", "--out-dir", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected
