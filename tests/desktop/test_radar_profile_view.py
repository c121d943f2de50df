import pytest
from PySide6.QtCore import Qt

from citewell.app import App
from citewell.radar.profile import Profile, load_profile, profile_path
from citewell_desktop.jobs import Jobs
from citewell_desktop.radar.profile_view import ProfileView
from libraries import provide_library


@pytest.fixture
def view(qtbot, themed, home):
    provide_library(home)
    jobs = Jobs()
    widget = ProfileView(App(), jobs)
    qtbot.addWidget(widget)
    widget.show()
    yield widget
    jobs.close()


def open_lists(qtbot, view):
    view.refresh()
    qtbot.waitUntil(view.lists["mute"].isEnabled)


def save(qtbot, view):
    with qtbot.waitSignal(view.changed, timeout=60_000):
        qtbot.mouseClick(view.save, Qt.MouseButton.LeftButton)


def test_saving_keeps_what_was_edited_in_the_file_meanwhile(qtbot, view, home):
    profile_path(home).write_text("# Mine\nmute: sport\n")
    open_lists(qtbot, view)
    assert view.lists["mute"].toPlainText() == "sport"
    assert not view.save.isEnabled()
    view.lists["companies"].setPlainText(" 3M \n\n<b>Norvik</b>\n3M")
    profile_path(home).write_text("# Mine\nmute: crypto\n")
    save(qtbot, view)
    assert load_profile(home) == Profile(companies=("3M", "<b>Norvik</b>"), mute=("crypto",))
    assert profile_path(home).read_text().startswith("# Mine\n")
    assert view.lists["mute"].toPlainText() == "crypto"
    assert view.status.text() == "Saved, and the stories are ranked again."


def test_a_file_that_breaks_shows_its_line_and_loses_neither_it_nor_the_typing(qtbot, view, home):
    profile_path(home).write_text("mute: sport\n")
    open_lists(qtbot, view)
    qtbot.keyClicks(view.lists["boost"], "merger")
    profile_path(home).write_text(broken := "mute: sport\nintrests: tin\n")
    qtbot.mouseClick(view.save, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(view.error.isVisible)
    assert "line 2" in view.error.text()
    assert profile_path(home).read_text() == broken
    assert not view.save.isEnabled()
    qtbot.mouseClick(view.set_aside, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(view.save.isEnabled)
    save(qtbot, view)
    assert load_profile(home) == Profile(boost=("merger",), mute=("sport",))
    assert (home / "profile.broken.yaml").read_text() == broken


def test_a_file_that_was_put_right_is_read_again(qtbot, view, home):
    profile_path(home).write_text("mute: [sport\n")
    view.refresh()
    qtbot.waitUntil(view.reread.isVisible)
    assert not view.lists["mute"].isEnabled()
    profile_path(home).write_text("mute: [sport]\n")
    qtbot.mouseClick(view.reread, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(view.error.isHidden)
    assert view.lists["mute"].toPlainText() == "sport"
