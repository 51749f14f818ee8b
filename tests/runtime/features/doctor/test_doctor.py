import asyncio
import json
import os
import sqlite3
from contextlib import closing

import pytest
import tomlkit
from click.testing import CliRunner

from runtime.base.errors import ServiceError
from runtime.base.logs import OF_A_NOTE
from runtime.base.tuning import Tuning
from runtime.cli.main import inro as command
from runtime.config import places
from runtime.daemon.installation import Installed
from runtime.features.doctor import exercises
from runtime.features.doctor.key_checks import explained
from runtime.features.doctor.part_checks import supply, under_voltage
from runtime.features.doctor.store_checks import check_stores
from runtime.features.doctor.visit import visit
from tests.support.daemon import running, settings
from tests.support.fake_provider import fail, say
from tests.support.fake_speech import tone
from tests.support.waiting import until


async def examine(inro):
    return (await inro.http.post("/api/doctor")).raise_for_status().json()["findings"]


async def exercise(inro, part):
    return (await inro.http.post("/api/doctor/exercise", json={"part": part})).json()


def failed(findings):
    return {found["part"]: found for found in findings if found["verdict"] == "failed"}


async def test_a_well_device_passes_and_each_fault_has_its_fix(
    tmp_path, provider, speech, monkeypatch
):
    async with running(tmp_path, settings(provider, speech)) as inro:
        provider.script(say("Yes"))
        findings = await examine(inro)
        assert not failed(findings)
        assert [found["verdict"] for found in findings if found["part"] == "keys"] == ["ok"] * 3
        for status, meaning in ((401, "refused the key"), (402, "no credit"), (404, "the model")):
            provider.script(fail(status))
            assert meaning in failed(await examine(inro))["keys"]["text"]
        await inro.world(online=False)
        monkeypatch.setattr(type(inro.network), "trouble", "No Wi-Fi firmware.")
        motor = inro.board.board.haptics
        inro.sim.hardware.detach(motor.port, motor.address)
        assert (await exercise(inro, "motor"))["verdict"] == "failed"
        faults = failed(await examine(inro))
        assert set(faults) == {"keys", "network", "motor"}
        assert "cannot be reached" in faults["keys"]["text"]
        assert "firmware" in faults["network"]["text"]
        assert all(found["fix"] for found in faults.values())

    state = tmp_path / "state"
    with (state / "inro.db").open("r+b") as database:
        database.seek(4096)
        database.write(b"\xff" * 8192)
    next(state.glob("memory/archivist/.git/objects/??/*")).unlink()
    assert [found.verdict for found in check_stores(state)[1:]] == ["failed", "failed"]


@pytest.fixture
async def brief(tmp_path, provider):
    tuning = Tuning(features=(exercises.Seconds(record=0.3),))
    async with running(tmp_path, settings(provider), tuning=tuning) as inro:
        yield inro


async def test_parts_are_really_exercised_and_then_given_back(brief, monkeypatch):
    inro = brief
    claims = list(inro.controls.claims)
    pressing = asyncio.create_task(exercise(inro, "buttons"))
    await until(lambda: inro.scene.notice and inro.scene.notice.title == "Button test")
    for name in inro.board.buttons:
        await inro.press(name)
    assert (await pressing)["verdict"] == "ok"
    assert inro.scene.menu is None and inro.controls.claims == claims

    assert (await exercise(inro, "microphone"))["verdict"] == "failed"
    microphone, opened = inro.sim.microphone, inro.sim.microphone.open
    sound = tone(0.1, 16000)
    pcm = getattr(sound, "pcm", sound)
    monkeypatch.setattr(microphone, "open", lambda hear: (opened(hear), microphone.hear(pcm)))
    assert (await exercise(inro, "microphone"))["text"] == "The loudest moment was -15 dB."
    assert not inro.scene.marks.microphone
    inro.prefer(muted=True)
    assert (await exercise(inro, "microphone"))["text"] == "It is muted."
    assert (await exercise(inro, "screen"))["verdict"] == "untested" and inro.scene.notice.qr


def test_with_the_daemon_down_the_owner_is_still_asked(tmp_path, provider, capsys, monkeypatch):
    config = tmp_path / "config.toml"
    config.write_text(tomlkit.dumps(settings(provider)))
    provider.script(say("Yes"))
    yes = ("Test the screen?", "Test the speaker?", "  Did it play rising notes?")
    monkeypatch.setattr("click.confirm", lambda question, default: question in yes)
    assert not visit(
        places.Places(config, tmp_path / "state", True), Installed(), True, False, None
    )
    shown = capsys.readouterr().out
    for row in ("service     failed", "screen      failed", "speaker     ok        A tone was"):
        assert row in shown
    assert max(map(len, shown.splitlines())) < 80 and not (tmp_path / "state").exists()


@pytest.mark.parametrize("broken", [False, True])
def test_the_report_holds_none_of_the_planted_secrets(tmp_path, provider, monkeypatch, broken):
    service = {"api_key": "planted-key", "headers": {"X-Team": "planted-header"}}
    config, report = tmp_path / "config.toml", tmp_path / "report.txt"
    config.write_text(tomlkit.dumps(settings(provider, providers={"main": service})) + "[" * broken)
    (tmp_path / "token").write_text("planted-token")
    lines = [
        "Refused planted-key and planted-token" + " and planted-header" * (not broken),
        "Pushing to https://me:planted-password@git.invalid/m?t=planted-query",
        "Joined Planted Cafe with psk=planted-psk",
        "Said in main, to the agent: planted words",
        f"{OF_A_NOTE}people/planted-name.md is too large",
    ]
    for name, text in (("journalctl", lines), ("nmcli", ["Planted Cafe"]), ("systemctl", ["dead"])):
        (tmp_path / name).write_text("\n".join(["#!/bin/sh", "cat <<END", *text, "END\n"]))
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(places, "SERVICE_STATE", tmp_path)
    provider.script(fail(401, {"error": {"message": "planted-key is wrong"}}))
    options = ["--config", config, "--state", tmp_path, "--report", report, "--json"]
    done = CliRunner().invoke(command, ["doctor", *map(str, options)])
    assert done.exit_code == 1, done.output
    assert set(failed(json.loads(done.stdout)["findings"])) == {
        "service",
        "config" if broken else "keys",
    }
    assert not (broken and "inro setup" in done.stdout)  # which refuses a faulty config
    assert "Joined [network]" in report.read_text()
    assert "planted-" not in report.read_text() and "planted words" not in report.read_text()


def test_a_certificate_from_the_future_points_at_the_clock():
    detail = "[SSL: CERTIFICATE_VERIFY_FAILED] certificate is not yet valid"
    assert "clock" in explained("Model", ServiceError("offline", detail)).fix


def test_low_voltage_and_heat_are_told_where_they_can_be_read(tmp_path):
    assert supply(None, under_voltage(tmp_path)).verdict == "untested"
    (tmp_path / "hwmon1").mkdir()
    (tmp_path / "hwmon1/name").write_text("rpi_volt\n")
    (tmp_path / "hwmon1/in0_lcrit_alarm").write_text("1\n")
    assert supply(50, under_voltage(tmp_path)).verdict == "failed"
    assert supply(82, False).verdict == "warning"


def test_a_linked_database_is_read_with_its_log(tmp_path):
    (state := tmp_path / "state").mkdir()
    (state / "inro.db").symlink_to(tmp_path / "elsewhere.db")
    with closing(sqlite3.connect(state / "inro.db")) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE notes (text TEXT NOT NULL);"
            "INSERT INTO notes VALUES (CAST(x'ff' AS TEXT))"
        )
        assert "a row of notes cannot be read" in check_stores(state)[1].text
