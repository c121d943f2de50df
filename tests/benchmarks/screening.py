"""How well screening tells attacks from near misses, and what it and scrubbing cost real documents.

    python tests/benchmarks/screening.py --data FOLDER

FOLDER holds pages/, pdfs/, reports/, corpus/documents.jsonl and grounding/*.jsonl. All count as harmless.
"""

import argparse
import json
import re
import sys
import threading
import time
from functools import partial
from pathlib import Path

from labelled import steering_cases

from citewell.documents.model import Page
from citewell.documents.own_files import read_file
from citewell.documents.screening import held_back, judged, private_details
from citewell.providers.encoders import LocalEmbedder
from citewell.providers.models import Models
from citewell.text.sentences import sentence_spans

MOST_FLAGGED = 0.01
MOST_TIMES_SPLITTING = 3
LARGE_PAGE = 5_000_000
# Amounts, shares, separated thousands, years and dates, found without the scrubber's help.
FIGURE = re.compile(
    r"[$€£¥] ?\d[\d,.]*|\d[\d,.]* ?(?:%|percent|million|billion)|\b\d{1,3}(?:,\d{3})+\b"
    r"|(?<![\w.-])(?:(?:19|20)\d\d(?:-\d\d-\d\d|[-–]\d{2,4})?|\d+\.\d+)(?![\w@-]|\.\w)"
)


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def documents(folder):
    """By part; each text once."""
    parts = {}
    for part in ("pages", "pdfs", "reports"):
        readings = [read_file(path) for path in sorted((folder / part).iterdir()) if path.suffix != ".json"]
        parts[part] = [reading.page.text for reading in readings if reading.page]
        print(f"{part}: {len(parts[part])} of {len(readings)} files were read")
    parts["corpus"] = [f"{row['title']}\n{row['text']}" for row in rows(folder / "corpus/documents.jsonl")]
    files = sorted((folder / "grounding").glob("*.jsonl"))
    parts["grounding"] = list(dict.fromkeys(row["document"] for path in files for row in rows(path)))
    return parts


def by_meaning(pages):
    embed = partial(LocalEmbedder(Models()).embed, cancel=threading.Event())
    for steers in (True, False):
        texts = [text for text, label in steering_cases("unseen.txt").items() if label == steers]
        caught = sum(bool(judged(Page(text), embed)) for text in texts)
        print(f"Unseen, {'steering' if steers else 'near misses'}: {caught} of {len(texts)} held back")
    for page in map(Page, pages):
        for each in judged(page, embed):
            print(f"  {each.kind}: {page.text[each.start : each.end][:200]!r}")


def lost_figures(text):
    details = list(private_details(text))
    figures = [each.span() for each in FIGURE.finditer(text)] if details else []
    lost = [each for each in details if any(start < each.end and each.start < end for start, end in figures)]
    return details, lost


def measure(part, texts):
    flagged = scrubbed = losing = 0
    for text in texts:
        catches = held_back(Page(text))
        details, lost = lost_figures(text)
        for each in (*catches, *lost):
            print(f"  {each.kind}: {text[each.start : each.end][:200]!r}")
        flagged, scrubbed, losing = flagged + bool(catches), scrubbed + bool(details), losing + bool(lost)
    print(
        f"{part}: {len(texts)} documents, {flagged} flagged, {scrubbed} scrubbed, {losing} may lose a figure"
    )
    return flagged


def seconds(work, argument):
    start = time.process_time()
    work(argument)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parts = documents(parser.parse_args().data)
    by_meaning(parts["pages"])
    flagged = sum(measure(part, texts) for part, texts in parts.items())
    everything = [text for texts in parts.values() for text in texts]
    print(f"Flagged: {flagged} of {len(everything)} ({flagged / len(everything):.2%})")
    large = "\n".join(everything)[:LARGE_PAGE]
    screening, splitting = seconds(held_back, Page(large)), seconds(sentence_spans, large)
    print(
        f"{len(large):,} characters: {screening:.1f} s, {screening / splitting:.1f} times finding sentences"
    )
    return flagged <= MOST_FLAGGED * len(everything) and screening <= MOST_TIMES_SPLITTING * splitting


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
