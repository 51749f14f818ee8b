import json
import re

from tests.images.card.guest import MARKS, eventually
from tests.images.card.owner import SECTIONS

pytestmark = MARKS

MAIN, MOSS = "/var/lib/inro", "/var/lib/inro-agents/moss"
SECRETS = ("seed.key", "token", "inro.db", "memory/primary/system/identity.md")


def test_a_second_agent_talks_is_a_peer_and_neither_can_read_the_other(talking):
    guest, config = talking, f"{MOSS}.config/config.toml"
    assert "sudo" in guest.attempt("inro agents add moss").stderr
    guest.sh("sudo inro agents add Moss")
    guest.sh(f"sudo -u inro-moss tee -a {config}", SECTIONS.encode())
    guest.sh("sudo systemctl restart inro@moss")
    assert guest.sh("sudo inro say --agent moss 'Remember medlar'") == "Noted."
    assert guest.sh(f"sudo cat {MOSS}/memory/primary/notes/medlar.md") == "medlar"
    assert guest.sh(f"sudo find {MOSS} {MOSS}.config ! -user inro-moss") == ""

    for account, own, others in (
        ("inro", MAIN, [*(f"{MOSS}/{name}" for name in SECRETS), config]),
        ("inro-moss", MOSS, [*(f"{MAIN}/{name}" for name in SECRETS), "/etc/inro/config.toml"]),
    ):
        guest.sh(f"cd {own}/.. && sudo -u {account} wc -c {own}/seed.key {own}/token")
        refusals = guest.attempt(f"sudo -u {account} cat {' '.join(others)}")
        assert refusals.stdout == ""
        assert refusals.stderr.count("Permission denied") == len(others)
    verdict = guest.sh("systemd-analyze security inro@moss").splitlines()[-1]
    assert float(re.search(r": (\d+\.\d)", verdict)[1]) <= 3.0

    assert "Permission denied" not in guest.sh("journalctl -u inro@moss")

    guest.sh('inro peers add "$(sudo inro peers card --agent moss)"')
    assert "Moss" in guest.sh("inro peers list")
    guest.sh("inro peers remove Moss")

    def status():
        return [
            each["status"] for each in json.loads(guest.sh("inro agents list --json"))["agents"]
        ]

    seed = guest.sh(f"sudo sha256sum {MOSS}/seed.key")
    guest.sh("sudo inro agents remove moss")
    assert status() == ["removed"]
    guest.sh("sudo inro agents add moss")
    eventually(lambda: status() == ["active"], "the agent's return")
    assert guest.sh(f"sudo sha256sum {MOSS}/seed.key") == seed

    guest.sh("sudo inro agents remove moss --purge --yes")
    assert status() == []
    assert guest.attempt("getent passwd inro-moss").stdout == ""
