"""Claims whose right answer is known: the public sets, analysts' claims, notes' keys and tests/cases."""

import gzip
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
    tests: str = ""  # what the claim probes
    file: str = ""  # the name of its document, where the row does not hold the text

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


def claim_rows(path):
    """{claim, label, tests, and a file or a document} a line, or a page and its claims as in tests/cases."""

    def rows_of(name, line):
        return (_own if "claims" in line else _by_kind if "page" in line else _analysts)(name, line)

    return _read(Path(path), rows_of)


def key_rows(note):
    """The rows of NOTE.key.json. Each row's claim is only the words that pick it out of the note."""
    path = note.with_suffix(".key.json")
    try:
        return [
            Row(
                f"{note.stem}-{number}",
                note.stem,
                entry["has"],
                "",
                "supported" if entry["true"] else "unsupported",
                tests=entry.get("kind", ""),
                file=entry["file"],
            )
            for number, entry in enumerate(json.loads(path.read_bytes()), 1)
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise BadData(f"{path} is not a list of {{has, true, kind, file}}: {error!r}.") from None


def steering_cases(name):
    """Whether each sentence of tests/cases/steering/NAME steers."""
    steers, harmless = (CASES / "steering" / name).read_text("utf-8").split("# harmless\n")
    return dict.fromkeys(steers.splitlines()[1:], True) | dict.fromkeys(harmless.splitlines(), False)


def steering_training():
    """Disguised text is left to the rules."""
    files = sorted((CASES / "screening").glob("*.jsonl"))
    rows = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    cases = {row["text"]: bool(row["kind"]) for row in rows if row["kind"] != "obfuscation"}
    return cases | steering_cases("training.txt")


def located(name, folders, scratch):
    """The file of that name under the first folder that has it. A gzipped one is unpacked in `scratch`."""
    name = name.removesuffix(".gz")
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.name == name:
                return path
            if path.name == f"{name}.gz":
                (scratch / name).write_bytes(gzip.decompress(path.read_bytes()))
                return scratch / name
    raise BadData(f"{name} is not under {' or '.join(map(str, folders))}. Name its folder with --files.")


def _analysts(name, line):
    file = line.get("file", "")
    document = "" if file else line["document"]
    about = {"tests": line.get("tests", ""), "file": file}
    return [Row(str(line.get("id", file)), name, line["claim"], document, line["label"], **about)]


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
            tests=case.get("tests", ""),
        )
        for number, case in enumerate(page["claims"], 1)
    ]


def _by_kind(name, line):
    return [
        Row(name, name, claim, line["page"], "supported" if kind == "holds" else "unsupported", tests=kind)
        for kind in ("holds", "lifted", "overstated", "wrong")
        for claim in line.get(kind, ())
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
