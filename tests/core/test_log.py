"""The log, and what the command line does with an unexpected error."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from citewell import log
from servers.pages import PageServer

SECRET = "marker-4f9a1c77d2"


@pytest.fixture
def logged(home):
    logging.getLogger().addHandler(handler := log.SharedFile(log.path(home)))
    yield log.path(home)
    logging.getLogger().removeHandler(handler)


def python(program):
    return subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True)


def test_an_error_is_logged_with_its_place_and_cause_but_not_its_words(logged):
    try:
        try:
            Path(logged.parent, SECRET).read_text()
        except OSError:
            raise ValueError(SECRET) from None
    except ValueError as error:
        log.unexpected(error)
        logging.getLogger("citewell.review").warning("Not cached. %s", error)
    text = logged.read_text()
    assert "test_log.py" in text
    assert "FileNotFoundError (No such file or directory)" in text
    assert "Not cached. ValueError" in text
    assert SECRET not in text


def test_another_librarys_words_and_an_addresss_secrets_stay_out(logged, caplog):
    caplog.set_level(logging.DEBUG)
    with PageServer() as server:
        httpx.get(f"{server.url}/{SECRET}")
    logging.getLogger("httpx").warning(f"Bearer {SECRET}")
    logging.getLogger("citewell.mail").warning("To https://me:%s@hooks.example/%s", SECRET, SECRET)
    assert "httpx: at test_log.py:" in logged.read_text()
    assert "To https://hooks.example\n" in logged.read_text()
    assert SECRET not in logged.read_text()


def test_the_log_rotates_and_stays_small(logged, monkeypatch):
    monkeypatch.setattr(log, "MOST_BYTES", 500)
    for number in range(50):
        logging.getLogger("citewell").warning("Line %d", number)
    assert logged.read_text().endswith("Line 49\n")
    assert [each.stat().st_size < 600 for each in logged.parent.glob("*.log")] == [True, True]


def test_processes_that_write_and_rotate_at_once_lose_no_line(home):
    program = """
import logging
from citewell import data_folder, log
log.MOST_BYTES = 12_000
log.start(data_folder.home_folder())
for number in range(100):
    logging.getLogger("citewell").warning("Line %d", number)
"""
    assert [each.communicate()[1] for each in [python(program) for _ in range(3)]] == [""] * 3
    files = list(log.path(home).parent.glob("citewell*.log"))
    lines = {line.split("[")[1] for file in files for line in file.read_text().splitlines()}
    assert (len(files), len(lines)) == (2, 300)


def test_a_stuck_lock_loses_no_line(logged, monkeypatch):
    monkeypatch.setattr(log, "_LOCK_SECONDS", 0)
    with FileLock(logged.with_suffix(".lock")):
        logging.getLogger("citewell").warning("Still here")
    assert "Still here" in logged.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("trouble", ["full", "no folder"])
def test_a_log_that_cannot_be_written_fails_nothing(logged, capsys, trouble):
    if trouble == "full":
        logged.parent.mkdir()
        logged.symlink_to("/dev/full")
    else:
        logged.parent.touch()
    log.unexpected(ValueError())
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "fault", ["fail", "lambda _: (t := Thread(target=fail, args=[0]), t.start(), t.join(), 0)[-1]"]
)
def test_a_bug_on_any_thread_of_a_command_names_the_log_and_exits_with_1(home, fault):
    command = python(f"""
from threading import Thread
from citewell import cli
def fail(_):
    raise KeyError({SECRET!r})
cli.run = {fault}
cli.main()
""")
    [said] = command.communicate()[1].splitlines()
    assert command.returncode == 1
    assert said.endswith(str(log.path(home)))
    assert "in fail" in log.path(home).read_text()
    assert SECRET not in said + log.path(home).read_text()


@pytest.mark.skipif(os.name != "posix", reason="turns core files off")
def test_a_native_crash_leaves_a_trace(home):
    python("""
import os, resource
from citewell import data_folder, log
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
log.start(data_folder.home_folder())
def crash_here():
    os.abort()
crash_here()
""").communicate()
    assert "crash_here" in log.path(home).with_name("crashes.log").read_text()
