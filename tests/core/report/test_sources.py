from datetime import UTC, datetime

from citewell.report.sources import Obstacle, Page, Reading, SourceState


def test_a_copy_that_another_report_takes_over_still_says_where_it_came_from():
    page, at = Page("Abstract."), datetime(2026, 3, 3, tzinfo=UTC)
    where = {"obstacle": Obstacle.ABSTRACT_ONLY, "read_from": "https://b.example", "archived": "2024-05-03"}
    reading = Reading("https://a.example", "A", SourceState.PARTIAL, "Cut.", page, at, "B", "2020", **where)
    assert reading.as_source(1).as_reading(page) == reading
