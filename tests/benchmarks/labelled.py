"""Claims whose right answer is known: the public sets, and the cases in tests/cases."""

import json
from dataclasses import dataclass
from pathlib import Path

PUBLIC_SETS = ("wice", "expertqa", "factcheck", "summedits")
LABELS = ("supported", "partial", "unsupported", "contradicted")
CASES = Path(__file__).parents[1] / "cases"


class BadData(Exception):
    """Names the file, and the line if one is at fault."""


@dataclass(frozen=True)
class Row:
    id: str
    set: str
    claim: str
    document: str
    label: str
    evidence: tuple[str, ...] = ()  # the document's gold sentences, where a set has them
    unsupported: str = ""  # the part of the claim that has no support, where a case says

    def __post_init__(self):
        if self.label not in LABELS:
            raise ValueError(f"the label must be one of {', '.join(LABELS)}")
        if not isinstance(self.claim, str) or not isinstance(self.document, str):
            raise ValueError("the claim and the document must be text")
        if self.unsupported not in self.claim:
            raise ValueError(f"“{self.unsupported}” is not part of its claim")


def public_rows(folder, sets=PUBLIC_SETS):
    """The rows of FOLDER/SET.jsonl for each set: {id, claim, document, label, evidence} a line."""
    return [row for name in sets for row in _read(Path(folder) / f"{name}.jsonl", _public)]


def own_rows(name):
    """The rows of tests/cases/NAME.jsonl: a page and its claims a line."""
    return _read(CASES / f"{name}.jsonl", _own)


def held_out_names():
    """Our own sets that the scorer is never fitted on."""
    return sorted(path.stem for path in CASES.glob("*.jsonl") if path.stem != "fitting")


def _public(name, line):
    evidence = tuple(line.get("evidence") or ())
    return [Row(str(line["id"]), name, line["claim"], line["document"], line["label"], evidence)]


def _own(name, page):
    return [
        Row(
            f"{page['id']}-{number}",
            name,
            case["claim"],
            page["document"],
            case["label"],
            unsupported=case.get("unsupported") or "",
        )
        for number, case in enumerate(page["claims"], 1)
    ]


def _read(path, rows_of):
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise BadData(f"{path} cannot be read ({error.strerror}). Check the folder.") from None
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            rows += rows_of(path.stem, json.loads(line)) if line.strip() else []
        except KeyError as error:
            raise BadData(f"Line {number} of {path} lacks the field {error}.") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise BadData(f"Line {number} of {path} is not a labelled claim: {error}.") from None
    if not rows:
        raise BadData(f"{path} has no claims.")
    return rows
