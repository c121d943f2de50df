"""The calibrations that the analyst has applied, by reviewer and model, in a file beside the library."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

from citewell.data_folder import CALIBRATIONS_FILE
from citewell.errors import CitewellError
from citewell.files import replacing
from citewell.review.calibration import Calibration


def load_calibrations(home: Path) -> dict[tuple[str, str], Calibration]:
    path = home / CALIBRATIONS_FILE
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
    try:
        with replacing(home / CALIBRATIONS_FILE) as file:
            file.write(json.dumps(rows, indent=2).encode())
    except OSError as error:
        raise CitewellError(f"The calibration was not saved in {home}: {error.strerror}.") from None


def _checked(slope: float, intercept: float) -> Calibration:
    if not (0 < slope < math.inf and math.isfinite(intercept)):
        raise ValueError("Not a rising line.")
    return Calibration(slope, intercept)
