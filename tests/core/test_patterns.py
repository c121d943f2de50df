"""Before Python 3.11.5, and so on Debian 12, `(?:…)*+` keeps what a failed last round consumed."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOKENS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?>)?|\)(?:(?:[*+?]|\{+[\d,]+\}+)\+)?")


def repeats_a_plain_group_possessively(line):
    opened = []
    for token in TOKENS.findall(line):
        if token[0] == "(":
            opened.append(token)
        elif token[0] == ")" and (opened.pop() if opened else "") != "(?>" and token != ")":
            return True
    return False


def test_a_group_that_is_repeated_possessively_is_atomic():
    assert repeats_a_plain_group_possessively(r'r"(?:a(?!b))*+"')
    faults = [
        f"{path.name}:{number}"
        for folder in ("core", "desktop")
        for path in (ROOT / folder).rglob("*.py")
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if "+" in line and repeats_a_plain_group_possessively(line)
    ]
    assert not faults, "Write (?>…)*+, which means the same and works on every Python 3.11."
