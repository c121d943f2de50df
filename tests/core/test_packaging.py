import importlib
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from shutil import copy

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
BUNDLE = ROOT / "packaging" / "bundle"
IMPORT = re.compile(
    r"^ *(?:from(?= [\w.]+ import )|import(?= [\w.]+(?: as \w+)?(?:  #|$))) (\w+)", re.MULTILINE
)
OURS = {"citewell", "citewell_desktop", "citewell_resources"}
INSEPARABLE = {"shiboken6": "pyside6-essentials", "mcp-types": "mcp"}  # released as one


def imported_packages():
    for path in (*(ROOT / "core").rglob("*.py"), *(ROOT / "desktop").rglob("*.py")):
        yield from IMPORT.findall(path.read_text("utf-8"))


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"] + extras}
    declared |= {part for part, whole in INSEPARABLE.items() if whole in declared}
    providers = packages_distributions()
    foreign = set(imported_packages()) - sys.stdlib_module_names - OURS
    assert {name for name in foreign if declared.isdisjoint(map(canonicalize_name, providers[name]))} == set()


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(BUNDLE)
    return importlib.import_module


@pytest.mark.parametrize(
    ("licence", "refused"),
    [
        ("GPL-3.0-only", True),
        ("AGPL-3.0-or-later", True),
        ("GNU General Public License v2 (GPLv2)", True),
        ("GPL-2.0-only OR GPL-3.0-only", True),
        ("(MIT OR Apache-2.0) AND GPL-2.0-only", True),
        ("LGPL-3.0-only OR GPL-2.0-only", False),
        ("MIT AND (Apache-2.0 OR GPL-2.0-only)", False),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", False),
    ],
)
def test_a_bundle_refuses_what_is_under_the_gpl_alone(recipe, licence, refused):
    assert recipe("notices").is_gpl_only(licence) is refused


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("PySide6/Qt/lib/libQt6Widgets.so.6", True),
        ("PySide6/plugins/platforms/qwindows.dll", True),
        ("PySide6/Qt/plugins/platforms/libqcocoa.dylib", True),
        ("PySide6/Qt/lib/QtGui.framework/Versions/A/QtGui", True),
        ("PySide6/Qt6VirtualKeyboard.dll", False),
        ("PySide6/Qt/lib/QtLottie.framework/Versions/A/QtLottie", False),
        ("PySide6/Qt/plugins/platforminputcontexts/libqtvirtualkeyboardplugin.so", False),
    ],
)
def test_a_bundle_takes_only_the_named_parts_of_qt(recipe, name, wanted):
    assert recipe("contents").is_wanted((name, f"/environment/{name}", "BINARY")) is wanted


@pytest.mark.skipif(sys.platform != "linux", reason="The script is for Linux.")
def test_a_bundle_is_installed_upgraded_and_removed_without_touching_the_library(tmp_path):
    unpacked, user = tmp_path / "unpacked", tmp_path / "an analyst"
    library = user / ".local/share/citewell/library.sqlite"
    for path in (library, *(unpacked / name for name in ("citewell", "citewell-desktop", "citewell.svg"))):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755)
    copy(BUNDLE / "citewell.desktop", unpacked)
    script = copy(BUNDLE / "install.sh", unpacked)

    def install(*options):
        subprocess.run([script, *options], env={"HOME": user, "PATH": os.environ["PATH"]}, check=True)

    install()
    (unpacked / "citewell").write_text("newer")
    install()
    assert (user / ".local/bin/citewell").read_text() == "newer"
    entry = (user / ".local/share/applications/citewell.desktop").read_text()
    assert f'Exec="{user}/.local/lib/citewell/citewell-desktop"\n' in entry
    install("--remove")
    assert [path for path in user.rglob("*") if not path.is_dir()] == [library]
