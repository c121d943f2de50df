"""The window's icon, in the formats that macOS and Windows ask for."""

from importlib.resources import files
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

SVG = Path(str(files("citewell_resources"))) / "icons" / "citewell.svg"


def write_icon(path: Path) -> str:
    """The ending, .icns or .ico, chooses the format."""
    reader, drawn = QImageReader(str(SVG)), path.with_suffix(".png")
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(str(drawn)):
        raise SystemExit(f"{SVG} could not be drawn: {reader.errorString()}")
    Image.open(drawn).save(path)
    return str(path)
