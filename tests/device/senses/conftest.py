import pytest

from device import outage
from device.senses.pacing import BearerHold


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """The slow polls stay slow, so a change that is noticed was noticed by its event."""
    monkeypatch.setattr(outage, "FIRST_RETRY", 0.02)
    monkeypatch.setattr(BearerHold, "LOST", 0.05)
    monkeypatch.setattr(BearerHold, "BACK", 0.05)
