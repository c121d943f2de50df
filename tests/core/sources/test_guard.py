import pytest

from citewell.sources.guard import addresses_to_connect_to
from citewell.sources.outcomes import Unreadable


@pytest.mark.parametrize("host", ["%5B", "annual%20report"])
def test_a_mistyped_host_is_called_invalid_rather_than_private(host):
    with pytest.raises(Unreadable, match="not a valid web address"):
        addresses_to_connect_to(host, 80, ())
