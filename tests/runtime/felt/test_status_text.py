import msgspec

from runtime.felt.status_text import status_text
from tests.support.inner_life import life  # noqa: F401

# ruff: noqa: F811

CHORE = "---\nnature: obligation\nenergy: consumptive\nmomentum: cold\n---\n"


async def test_the_whole_state_fits_one_screen(life):
    for number in range(14):
        life.save(f"tasks/{number}.md", CHORE)
    life.save(f"tasks/{'明' * 60}.md", "broken")
    await life.call("atmosphere", name="therapeutic_blue")
    life.inner.pressed()
    life.wait(hours=30)
    life.inner.set_context("main", 1)
    felt = msgspec.to_builtins(await life.inner.current())
    text = status_text(felt)
    lines = text.split("\n")
    assert len(lines) < 24 and max(map(len, lines)) < 80
    assert lines[0] == "Burdened · yawning · therapeutic_blue (chosen) · contact 1 d ago"
    assert felt["mood"]["why"] in " ".join(text.split()) and "BROKEN TASK FILES: 1" in text
    assert "context          ████████████ 100%" in text
    for group in ("emotions", "needs", "user_needs", "energy"):
        assert all(f" {name.replace('_', ' ')} " in text for name in felt[group])
