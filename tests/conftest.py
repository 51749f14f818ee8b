import gc
import os
import re
import socket

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "inro",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("inro")

FOREIGN = re.compile(r"_API_KEY$|_AUTH_TOKEN$|_BASE_URL$|^OLLAMA_|^INRO_|^DBUS_", re.IGNORECASE)
DOWNLOADING = ("models", "install", "guest", "deb", "image", "shared")


def pytest_collection_finish():
    """Each collection of garbage would walk every test module, many times a test."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    """No test sees the developer's keys, config, state or system bus."""
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(FOREIGN.search, list(os.environ)):
            patch.delenv(name)
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        nowhere = tmp_path_factory.getbasetemp() / "no-bus"
        patch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={nowhere}")
        yield


@pytest.fixture(scope="session")
def dead_end():
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True, scope="module")
def no_real_service(request, dead_end):
    """Search is on by default. Each real service is on HTTPS, which child processes lose too."""
    own = (item for item in request.session.items if item.path == request.path)
    if any(mark.name in DOWNLOADING for item in own for mark in item.iter_markers()):
        yield
        return
    look_up = socket.getaddrinfo

    def only_nearby(host, port, family=0, type=0, proto=0, flags=0):
        name = host.decode() if isinstance(host, bytes) else host or ""
        if "." in name and not name.endswith((".local", ".localhost")):
            flags |= socket.AI_NUMERICHOST
        return look_up(host, port, family, type, proto, flags)

    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"HTTPS_PROXY": dead_end, "NO_PROXY": "127.0.0.1,localhost,::1"}.items():
            patch.delenv(name.lower(), raising=False)
            patch.setenv(name, value)
        patch.setattr(socket, "getaddrinfo", only_nearby)
        yield


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import chromium  # only these tests need Playwright

    with chromium() as browser:
        yield browser
