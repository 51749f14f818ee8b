import pytest

from tests.images.card import owner


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """One card for all tests. Each leaves it booted, with the daemon ready."""
    with owner.first_boot(tmp_path_factory.mktemp("card")) as booted:
        yield booted


@pytest.fixture
def on_a_real_board(guest):
    """From here on the daemon uses the guest's own D-Bus and devices, and finds no screen.

    Drawing the simulator's face would take most of the emulated processor.
    """
    if 'profile = "sim"' in guest.sh("cat /etc/inro/config.toml"):
        guest.reconfigure('s/^profile = "sim"/profile = "reference"/')
    return guest


@pytest.fixture
def talking(on_a_real_board):
    on_a_real_board.start_provider()
    return on_a_real_board
