"""The calibrations that the analyst has applied, by reviewer and model, in a file beside the library."""

import json
import math
import secrets
from collections.abc import Mapping
from pathlib import Path

from citewell.errors import CitewellError
from citewell.review.calibration import Calibration

FILE_NAME = "calibrations.json"


def load_calibrations(home: Path) -> dict[tuple[str, str], Calibration]:
    path = home / FILE_NAME
    try:
        return {
            (str(each["reviewer"]), str(each["model"])): _checked(each["slope"], each["intercept"])
            for each in json.loads(path.read_bytes())
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError):
        raise CitewellError(
            f"{path} cannot be read. Delete it, and apply the calibration again in Reviewer scores."
        ) from None


def save_calibrations(home: Path, calibrations: Mapping[tuple[str, str], Calibration]) -> None:
    rows = [{"reviewer": name, "model": model, **vars(each)} for (name, model), each in calibrations.items()]
    written = home / f"{FILE_NAME}.{secrets.token_hex(4)}"
    try:
        written.write_text(json.dumps(rows, indent=2), "utf-8")
        written.replace(home / FILE_NAME)
    except OSError as error:
        written.unlink(missing_ok=True)
        raise CitewellError(f"The calibration was not saved in {home}: {error.strerror}.") from None


def _checked(slope: float, intercept: float) -> Calibration:
    if not (0 < slope < math.inf and math.isfinite(intercept)):
        raise ValueError("Not a rising line.")
    return Calibration(slope, intercept)
