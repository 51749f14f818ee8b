import re

import pytest

from tests.support.package import CHECKOUT, Trixie, output

pytestmark = [pytest.mark.deb, pytest.mark.timeout(900)]

SECURITY = "systemd-analyze security --offline=true --threshold=30"


@pytest.fixture(scope="module")
def trixie(tmp_path_factory):
    system = Trixie(tmp_path_factory.mktemp("units") / "root")
    system.install()
    yield system
    system.discard()


def test_systemd_finds_no_fault_in_any_unit(trixie):
    units = [
        path.name.replace("@.", "@developer.")
        for kind in ("service", "timer", "path")
        for path in CHECKOUT.glob(f"systemd/*.{kind}")
    ]
    # The update's units run from a link that is there only during an update.
    trixie.run("cd /var/lib; mkdir -p inro-update; ln -s /usr/lib/inro/venv inro-update/known-good")
    assert trixie.run(f"systemd-analyze verify --man=no {' '.join(units)}") == ""


def test_the_service_is_exposed_at_most_3_of_10(trixie):
    for report in (
        trixie.run(f"{SECURITY} inro.service"),
        output(*SECURITY.split(), CHECKOUT / "systemd/inro.service"),
    ):
        assert float(re.search(r"exposure level for inro.service: (\S+)", report)[1]) <= 3.0


@pytest.mark.parametrize(
    "setting",
    [
        "DeviceAllow",
        "DevicePolicy",
        "MemoryDenyWriteExecute",
        "PrivateDevices",
        "PrivateNetwork",
        "PrivateUsers",
        "ProcSubset",
    ],
)
def test_no_hardening_cuts_the_service_off_from_its_board(setting):
    assert f"\n{setting}=" not in (CHECKOUT / "systemd/inro.service").read_text()


def test_udev_finds_no_fault_in_any_rule_or_its_groups(trixie):
    rules = " ".join(path.name for path in CHECKOUT.glob("udev/*.rules"))
    assert trixie.run(f"cd /usr/lib/udev/rules.d; udevadm verify --no-summary {rules}") == ""


@pytest.mark.parametrize(
    "config, key, ours, pi_file, theirs",
    [
        ("journald", "Storage", "persistent", "40-rpi-volatile-storage", "volatile"),
        ("system", "RuntimeWatchdogSec", "15", "40-rpi-enable-watchdog", "1m"),
        ("zram-generator", "zram-size", "min(ram, 1024)", "20-rpi-swap-zram0-ctrl", "426"),
    ],
)
def test_a_system_setting_gives_way_to_raspberry_pi_os(trixie, config, key, ours, pi_file, theirs):
    def in_force():
        text = trixie.run(f"systemd-analyze cat-config systemd/{config}.conf")
        return re.findall(rf"(?m)^{key} ?= ?(.*)", text)[-1]

    assert in_force() == ours
    (trixie / f"usr/lib/systemd/{config}.conf.d/{pi_file}.conf").write_text(f"{key}={theirs}\n")
    assert in_force() == theirs
