"""Builds the wheel from the sdist, installs it outside the checkout and runs it. It needs no network.

The dependencies are borrowed from the environment that runs this. tests/core/test_packaging.py checks that
they are all declared.
"""

import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).absolute().parents[1]


def build(target: str, source: Path, folder: Path) -> Path:
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder / target]
    subprocess.run(command, cwd=source, check=True, stdout=subprocess.DEVNULL)
    return next((folder / target).iterdir())


def check_contents(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    wanted = {
        path.relative_to(ROOT / folder).as_posix()
        for folder in ("core", "desktop", "resources")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert shipped == wanted, f"The wheel and the source differ in {sorted(shipped ^ wanted)}"


def install(wheel: Path, folder: Path) -> Path:
    """Returns the folder of the programs."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", "--quiet"]
    subprocess.run([*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel], check=True)
    # The .pth files of a folder named in this way are not read, so the checkout stays out of sight.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python.parent


def main() -> None:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        with tarfile.open(build("sdist", ROOT, scratch)) as sdist:
            sdist.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
            sdist.extractall(scratch / "source")
        wheel = build("wheel", next((scratch / "source").iterdir()), scratch)
        check_contents(wheel)
        programs = install(wheel, scratch / "environment")
        subprocess.run([sys.executable, ROOT / "packaging" / "smoke.py", programs, "--quick"], check=True)


if __name__ == "__main__":
    main()
