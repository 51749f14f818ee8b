import shutil

import pytest

from runtime.base.errors import StorageError
from runtime.memory.commits import Commits

SUBJECTS = ["Write c.md", "Write b.md", "Edit notes/a.md", "Write notes/a.md"]
FIRST = "Write the first files"


@pytest.fixture
async def lived_in(home, template):
    """Five commits old, and stopped."""
    if not template.exists():
        memory = await home.start()
        await memory.write("notes/a.md", "apple\n")
        await memory.edit("notes/a.md", "apple", "apricot")
        await memory.write("b.md", "banana\n")
        await memory.write("c.md", "cherry\n")
        await home.stop()
        home.root.rename(template)
    shutil.copytree(template, home.root)
    return home


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return tmp_path_factory.mktemp("template") / "primary"


def object_file(home, name):
    digest = home.git("rev-parse", name)
    return f".git/objects/{digest[:2]}/{digest[2:]}"


async def assert_healed(home, markdown, subjects):
    assert home.markdown() == markdown
    await home.memory.write("next.md", "next\n")
    story = [subject for _, subject in await home.story() if not subject.endswith("by hand")]
    assert story == ["Write next.md", *subjects]
    assert [hit.path for hit in await home.memory.search("cherry")] == ["c.md"]
    home.git("fsck", "--full")
    assert home.git("status", "--porcelain") == ""
    await (await home.start()).sync()
    assert len(home.reports) == 1


async def test_r12_the_branch_points_at_an_empty_object(lived_in):
    markdown, damaged = lived_in.markdown(), object_file(lived_in, "HEAD")
    lived_in.save(damaged, b"")
    await lived_in.start()
    (aside,) = (lived_in.root.parent / "damaged").iterdir()
    assert str(aside) in lived_in.reports[0]
    assert list(aside.glob(f"*{damaged[-38:]}"))
    await assert_healed(lived_in, markdown, [*SUBJECTS[1:], FIRST])


@pytest.mark.parametrize("data", [b"", b"\0\xffjunk" * 9], ids=["empty", "junk"])
@pytest.mark.parametrize(
    "part", ["HEAD", "index", "config", "refs/heads/main", "HEAD^{tree}", "HEAD:c.md"]
)
async def test_r12_damage_that_loses_no_history(lived_in, part, data):
    markdown = lived_in.markdown()
    is_object = part.startswith("HEAD") and part != "HEAD"
    lived_in.save(object_file(lived_in, part) if is_object else f".git/{part}", data)
    await lived_in.start()
    assert len(lived_in.reports) == 1
    await assert_healed(lived_in, markdown, [*SUBJECTS, FIRST])


@pytest.mark.parametrize("reflog", [True, False])
@pytest.mark.parametrize(
    ("part", "lost"),
    [("HEAD~2", "Edit notes/a.md"), ("HEAD~3:notes", "Write notes/a.md"), ("HEAD~4", FIRST)],
)
async def test_r12_history_on_both_sides_of_old_damage_is_kept(lived_in, part, lost, reflog):
    markdown = lived_in.markdown()
    lived_in.save(object_file(lived_in, part), b"")
    if not reflog:
        shutil.rmtree(lived_in.root / ".git/logs")
    await (await lived_in.start()).log()
    await assert_healed(lived_in, markdown, [s for s in [*SUBJECTS, FIRST] if s != lost])


async def test_r12_a_lost_old_text_is_met_by_show(lived_in):
    markdown = lived_in.markdown()
    lived_in.save(object_file(lived_in, "HEAD~3:notes/a.md"), b"")
    assert "+apricot" in await (await lived_in.start()).show("HEAD~2")
    await assert_healed(lived_in, markdown, [*SUBJECTS, FIRST])


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("part", ["index.lock", "HEAD.lock", "refs/heads/main.lock"])
async def test_r12_stale_locks(lived_in, part, running):
    markdown = lived_in.markdown()
    if running:
        await lived_in.start()
    lived_in.save(f".git/{part}", b"")
    lived_in.save(".git/inro-write.tmp", b"half")
    lived_in.save(".git/objects/ab/tmp_obj_x", b"")
    if not running:
        await lived_in.start()
    await assert_healed(lived_in, markdown, [*SUBJECTS, FIRST])
    assert not (lived_in.root / ".git/inro-write.tmp").exists()


@pytest.mark.parametrize("part", [".git", ".git/objects"])
async def test_r12_with_no_history_left_a_new_one_begins(lived_in, part):
    markdown = lived_in.markdown()
    shutil.rmtree(lived_in.root / part)
    await lived_in.start()
    await assert_healed(lived_in, markdown, ["Recover the files after damage"])


async def test_r12_a_packed_history_with_an_empty_pack_index(lived_in):
    markdown = lived_in.markdown()
    lived_in.git("gc", "--quiet")
    (index,) = lived_in.root.glob(".git/objects/pack/*.idx")
    lived_in.save(index, b"")
    await lived_in.start()
    await assert_healed(lived_in, markdown, [*SUBJECTS, FIRST])


async def test_r12_damage_while_running_heals_in_the_next_write(lived_in):
    markdown = lived_in.markdown()
    await lived_in.start()
    lived_in.save(object_file(lived_in, "HEAD"), b"")
    await assert_healed(lived_in, markdown, [*SUBJECTS[1:], FIRST])


async def test_r12_an_empty_object_is_not_taken_for_the_text_written_again(lived_in):
    markdown = lived_in.markdown()
    lived_in.save("next.md", "next\n")
    digest = lived_in.git("hash-object", "next.md")
    (lived_in.root / "next.md").unlink()
    lived_in.save(f".git/objects/{digest[:2]}/{digest[2:]}", b"")
    await lived_in.start()
    await assert_healed(lived_in, markdown, [*SUBJECTS, FIRST])


async def test_r12_a_write_cut_off_before_its_commit_keeps_its_author(home, memory, monkeypatch):
    class PowerCutError(Exception):
        pass

    def cut(*_):
        raise PowerCutError

    with monkeypatch.context() as patch, pytest.raises(PowerCutError):
        patch.setattr(Commits, "commit", cut)
        await memory.write("a.md", "mine")
    await home.start()
    assert await home.story("a.md") == [("primary", "Write a.md")]


async def test_no_repair_is_begun_on_a_full_disk(home, memory, monkeypatch):
    full = shutil.disk_usage(home.root)._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    home.save(".git/index", b"")
    with pytest.raises(StorageError, match="No space left"):
        await memory.write("a.md", "x")
    assert not (home.root.parent / "damaged").exists()


@pytest.mark.parametrize("kept", [0, 4096])
async def test_r12_a_corrupt_search_index_is_rebuilt(lived_in, kept):
    await (await lived_in.start()).sync()
    await lived_in.stop()
    lived_in.index.write_bytes(lived_in.index.read_bytes()[:kept] + b"junk" * 9000)
    await lived_in.start()
    await assert_healed(lived_in, lived_in.markdown(), [*SUBJECTS, FIRST])
