"""Which of the files that PyInstaller finds go into the bundle."""

import re
import sys
from fnmatch import fnmatch
from pathlib import PurePath

Entry = tuple[str, str, str]  # PyInstaller's: the name in the bundle, the source and the kind

# Named one by one, because other modules of Qt, such as the virtual keyboard, are under the GPL alone.
QT_MODULES = {"Core", "DBus", "Gui", "Network", "OpenGL", "Svg", "WaylandClient", "Widgets"}
QT_MODULES |= {"WlShellIntegration", "XcbQpa"}
QT_PLUGINS = (
    *(f"platforms/*q{name}.*" for name in ("cocoa", "offscreen", "wayland", "windows", "xcb")),
    "iconengines/*",
    "imageformats/*qsvg.*",
    "platforminputcontexts/*compose*",
    "platforminputcontexts/*ibus*",
    "platformthemes/*xdgdesktopportal*",
    "styles/*",
    "wayland-decoration-client/*",
    "wayland-shell-integration/*xdg-shell*",
)
# What a Linux desktop may lack. The rest (C++, graphics, fonts, GLib, D-Bus) has to match the system.
LINUX_LIBRARIES = re.compile(
    r"lib(python|ssl|crypto|sqlite3|ffi|bz2|lzma|z\.|uuid|expat|mpdec|xcb-|xkbcommon)"
)


def is_from_linux(entry: Entry) -> bool:
    _, source, kind = entry
    return sys.platform == "linux" and kind == "BINARY" and source.startswith(("/lib", "/usr/lib"))


def is_wanted(entry: Entry) -> bool:
    name = PurePath(entry[0]).as_posix()
    if name.startswith("PySide6/") and "/translations/" in name:
        return False
    if name.startswith("PySide6/") and "/plugins/" in name:
        return any(fnmatch(name.partition("/plugins/")[2], pattern) for pattern in QT_PLUGINS)
    if module := re.search(r"(?:^|/)(?:lib)?Qt6?([A-Z]\w+)(?:\.|$)", name):
        return module[1] in QT_MODULES
    return not is_from_linux(entry) or bool(LINUX_LIBRARIES.match(name))
