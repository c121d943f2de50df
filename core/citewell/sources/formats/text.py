"""Plain text."""

import re

from citewell.report.sources import Page
from citewell.sources.formats.paragraphs import unwrap
from citewell.sources.outcomes import Document


def read_text(text: str) -> Document:
    blocks = re.split(r"\n\s*\n", text)
    return Document(Page("\n".join(line for block in blocks for line in unwrap(block.splitlines()))))
