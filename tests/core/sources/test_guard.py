import pytest

from citewell.sources.guard import checked_addresses
from citewell.sources.outcomes import Unreadable


@pytest.mark.parametrize("host", ["%5B", "annual%20report"])
def test_a_mistyped_host_is_called_invalid_rather_than_private(host):
    with pytest.raises(Unreadable, match="not a valid web address"):
        checked_addresses(host, 80, ())
