import pytest

from citewell.cli import run
from world import World


@pytest.fixture
def world(home):
    with World(home) as world:
        yield world


@pytest.fixture
def citewell(capsys, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    def call(*arguments):
        code = run([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return call
