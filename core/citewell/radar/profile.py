"""What the analyst cares about, kept as profile.yaml in the data folder."""

import hashlib
import json
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from citewell.data_folder import PROFILE_FILE
from citewell.errors import CitewellError

MOST_ENTRIES = 200  # in one list
LONGEST_ENTRY = 300


class BrokenProfileError(CitewellError):
    """The file cannot be read as a profile. It is left as it is."""


@dataclass(frozen=True)
class Profile:
    interests: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()
    companies: tuple[str, ...] = ()
    boost: tuple[str, ...] = ()
    mute: tuple[str, ...] = ()

    @property
    def version(self) -> str:
        """Scores are cached under it. The order within a list is no reason to pay for them again."""
        return hashlib.sha256(json.dumps([sorted(each) for each in astuple(self)]).encode()).hexdigest()[:16]

    @property
    def topics(self) -> tuple[str, ...]:
        """What stories are compared with by meaning."""
        return (*self.interests, *self.goals)

    @property
    def wants_anything(self) -> bool:
        return bool(self.interests or self.goals or self.companies or self.boost)


LISTS = tuple(each.name for each in fields(Profile))


def profile_path(home: Path) -> Path:
    return home / PROFILE_FILE


def load_profile(home: Path) -> Profile:
    """No file is an empty profile."""
    from citewell.radar import profile_file

    return profile_file.read(profile_path(home))


def save_profile(home: Path, profile: Profile) -> None:
    """Replace the file in one step, keeping its comments. A broken file is refused, not overwritten."""
    from citewell.radar import profile_file

    profile_file.write(profile_path(home), profile)


def set_profile_aside(home: Path) -> Path:
    """Move a broken file to a free name beside it, so that a new one can be saved."""
    path = profile_path(home)
    aside, number = path.with_name("profile.broken.yaml"), 1
    while aside.exists():
        number += 1
        aside = path.with_name(f"profile.broken-{number}.yaml")
    try:
        return path.rename(aside)
    except OSError as error:
        raise CitewellError(f"{path} could not be moved ({error.strerror}). Move it yourself.") from error
