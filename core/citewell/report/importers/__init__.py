"""Readers for reports that someone else wrote."""

from citewell.report.importers.reading import Imported, read_import, resplit

__all__ = ["Imported", "read_import", "resplit"]
