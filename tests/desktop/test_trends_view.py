from datetime import date, timedelta
from types import SimpleNamespace

from PySide6.QtCore import Qt

from citewell.radar.trends import trends
from citewell_desktop.jobs import Jobs
from citewell_desktop.radar.trends_view import TrendsView

TODAY = date(2026, 3, 18)


def test_trends_wait_for_history_then_follow_the_keyboard(qtbot):
    headlines = [
        (TODAY, f"<Maker{chr(97 + n)}o> on {'Sodium' if n % 3 else 'Tariffs'}", 1) for n in range(24)
    ]
    jobs = Jobs()
    view = TrendsView(SimpleNamespace(radar=SimpleNamespace(trends=lambda: trends(headlines, TODAY))), jobs)
    qtbot.addWidget(view)
    view.show()
    view.refresh()
    qtbot.waitUntil(lambda: "Too little history" in view.note.text())
    assert not view.topics.isVisible()

    headlines += [(TODAY - timedelta(weeks=ago), f"Firm{n}", 1) for ago in (1, 3) for n in range(40)]
    view.refresh()
    qtbot.waitUntil(lambda: view.name.text() == "Sodium")
    qtbot.keyClick(view.topics, Qt.Key.Key_Down)
    assert view.name.text() == "Tariffs"
    assert "2 Mar: too few; 9 Mar: 0 of 40; 16 Mar: 8 of 24" in view.plot.accessibleDescription()
    assert "<Makervo> on Tariffs" in view.headlines.text()
    assert view.headlines.textFormat() == Qt.TextFormat.PlainText
    assert not view.grab().isNull()
    jobs.close()
