import asyncio

import pytest
from click.testing import CliRunner

from runtime.cli import main
from runtime.errors import InvalidInputError
from tests.support.fake_provider import call, say
from tests.support.waiting import until


@pytest.mark.parametrize("command", [("say", "-"), ("chat",)])
def test_input_in_another_encoding_is_refused_in_words(tmp_path, monkeypatch, command):
    monkeypatch.setattr("runtime.client.Client", lambda state: None)
    typed = "Café\n".encode("latin-1")
    result = CliRunner().invoke(main.inro, [*command, "--state", str(tmp_path)], input=typed)
    assert isinstance(result.exception, InvalidInputError)
    assert "not UTF-8" in str(result.exception)


async def test_say_tells_of_a_question_on_the_device_outside_the_reply(inro, provider):
    provider.script(call(("body", {"op": "power", "value": "off"})), say("As you wish."))
    command = ["say", "Power off", "--state", str(inro.app.state.root)]
    saying = asyncio.create_task(asyncio.to_thread(CliRunner().invoke, main.inro, command))
    await until(lambda: inro.scene.prompt)
    await inro.press()
    result = await saying
    assert result.stdout == "As you wish.\n"
    assert result.stderr.count("The device is asking") == 1
