"""Calls that a model writes as text."""

import pytest
from hypothesis import strategies as st

from runtime.agent.replies.written_calls import WrittenCalls
from runtime.base.blocks import Message, Text
from tests.fuzz.shapes import cuts, damaged, fuzz, pieces, spelled_from
from tests.fuzz.words import CALLS
from tests.support.written_calls import TIMER, TOOLBOX, forms

pytestmark = [pytest.mark.contract, pytest.mark.filterwarnings("ignore:invalid escape")]

calls = st.sampled_from(list(forms("schedule", TIMER).values()))
harm = st.text('<>{}[]()"`\\\n\0 a', max_size=3)


@fuzz(calls.flatmap(lambda call: damaged(call, harm)) | spelled_from(CALLS), cuts)
def test_nothing_is_said_that_the_whole_reply_takes_back(text, at):
    gate = WrittenCalls(TOOLBOX)
    said = "".join(map(gate.feed, pieces(text, at)))
    assert Message("assistant", gate.resolve((Text(text),), ())).text.startswith(said)
