"""From a report's text to a draft that cites as "[1]", and its sources."""

from dataclasses import dataclass

from citewell.report.drafts import Draft
from citewell.report.importers.numbered import read_numbered
from citewell.report.imports import Import
from citewell.report.sources import Source


@dataclass(frozen=True)
class Imported:
    title: str
    draft: Draft
    sources: tuple[Source, ...]
    record: Import


def read_import(text: str) -> Imported:
    read = read_numbered(text)
    return Imported(read.title, read.draft, read.sources, Import("Numbered citations", text))


def resplit(markdown: str) -> Draft:
    return read_numbered(markdown).draft
