import pytest

from world import World


@pytest.fixture
def world(home):
    with World(home) as world:
        yield world
