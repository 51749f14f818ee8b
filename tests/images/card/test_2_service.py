import re

from tests.images.card.guest import MARKS, eventually
from tests.images.card.owner import API_KEY, WIFI_PASSWORD

pytestmark = MARKS


def test_the_service_is_hardened(guest):
    verdict = guest.sh("systemd-analyze security inro").splitlines()[-1]
    print(f"\n{verdict}")
    assert float(re.search(r": (\d+\.\d)", verdict)[1]) <= 3.0
    process = f"/proc/{guest.service('MainPID')}"
    assert guest.sh(f"stat -c %U {process}") == "inro"
    assert {"NoNewPrivs:\t1", "Seccomp:\t2"} <= set(guest.sh(f"cat {process}/status").splitlines())


def test_the_doctor_runs_for_the_owner(guest):
    guest.start_provider()
    done = guest.attempt("inro doctor")
    print(f"\n{done.stdout}{done.stderr}")
    assert done.stderr == ""
    for part in ("screen", "buttons", "microphone", "battery", "network", "clock", "store"):
        assert part in done.stdout.lower()


def test_a_conversation_leaves_one_line_a_turn_and_none_of_its_words(talking):
    cursor = talking.journal("-n 1")[0]["__CURSOR"]
    assert talking.sh("inro say 'What goes with quince?'") == "Marmalade, I think."
    assert talking.say("Remember persimmon") == "Noted."
    assert talking.sh("inro memory show notes/persimmon.md") == "persimmon"

    talking.sh("sudo journalctl --sync")
    lines = talking.journal(f"-u inro --after-cursor '{cursor}'")
    print("", talking.sh("journalctl -b -u inro"), sep="\n")
    turns = [line for line in lines if re.search(r"\bturn\b", line["MESSAGE"], re.IGNORECASE)]
    assert [line["PRIORITY"] for line in turns] == ["6", "6"]
    everything = talking.sh("journalctl -o cat")
    token = talking.sh("cat /var/lib/inro/token")
    private = (API_KEY, WIFI_PASSWORD, token, "quince", "Marmalade", "persimmon")
    assert [text for text in private if text in everything] == []


def test_a_failed_turn_is_a_warning_in_the_journal(guest):
    cursor = guest.journal("-n 1")[0]["__CURSOR"]
    guest.start_provider()
    answer = guest.http.post("/api/conversations/other/messages", json={"text": "Refuse this"})
    assert answer.status_code == 502
    eventually(lambda: guest.journal(f"-u inro -p warning --after-cursor '{cursor}'"), "a line", 60)


def test_the_watchdog_restarts_a_daemon_that_has_stopped(talking):
    stopped = talking.service("MainPID")
    talking.sh(f"sudo kill -STOP {stopped}")
    eventually(lambda: talking.service("MainPID") not in (stopped, "0"), "a new daemon")
    talking.wait_until_ready()
    assert talking.journal("-b -u inro --grep 'Watchdog timeout'")
    assert talking.say("Are you back?") == "Marmalade, I think."
