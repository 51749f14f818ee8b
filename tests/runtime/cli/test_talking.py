import pytest
from click.testing import CliRunner

from runtime.cli.main import inro
from runtime.errors import InvalidInputError


@pytest.mark.parametrize("command", [("say", "-"), ("chat",)])
def test_input_in_another_encoding_is_refused_in_words(tmp_path, monkeypatch, command):
    monkeypatch.setattr("runtime.client.Client", lambda state: None)
    typed = "Café\n".encode("latin-1")
    result = CliRunner().invoke(inro, [*command, "--state", str(tmp_path)], input=typed)
    assert isinstance(result.exception, InvalidInputError)
    assert "not UTF-8" in str(result.exception)
