import pytest

from tests.images.card import owner


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """One card for all tests. Each leaves it booted, with the daemon ready."""
    with owner.first_boot(tmp_path_factory.mktemp("card")) as booted:
        yield booted


@pytest.fixture
def talking(guest):
    guest.start_provider()
    return guest


@pytest.fixture
def on_a_real_board(guest):
    """The daemon uses the guest's own D-Bus and devices, and finds no screen or buttons."""
    guest.reconfigure('s/^profile = "sim"/profile = "reference"/')
    yield guest
    guest.reconfigure('s/^profile = "reference"/profile = "sim"/')
