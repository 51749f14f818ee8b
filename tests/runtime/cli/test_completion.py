import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from runtime.cli.main import inro
from tests.support.terminal import Terminal


def test_tab_completes_in_a_real_bash(tmp_path):
    (tmp_path / "rc").write_text('eval "$(inro completion bash)"; PS1="ready> "')
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = ["bash", "--rcfile", tmp_path / "rc"]
    with Terminal(command, os.environ, PATH=path, HOME=str(tmp_path)) as bash:
        bash.shows("ready>")
        bash.type("inro cha\t--conv\t")
        bash.shows("inro chat --conversation")


@pytest.mark.parametrize(("shell", "mark"), [("zsh", "#compdef inro"), ("fish", "--command inro")])
def test_each_shell_gets_its_own_script(shell, mark):
    script = CliRunner().invoke(inro, ["completion", shell]).stdout
    assert mark in script and f"_INRO_COMPLETE={shell}_complete" in script
