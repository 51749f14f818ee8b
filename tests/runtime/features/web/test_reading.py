import httpx
import pytest

from runtime.agent.tools.tool import Caller
from runtime.base.blocks import Mark, Message, Text, ToolCall, ToolResult
from runtime.base.errors import InvalidInputError
from runtime.base.tuning import Tuning
from runtime.features.web.given_addresses import was_given
from runtime.features.web.page_text import Document, text_of
from runtime.models.types import Request
from tests.support.daemon import running, settings
from tests.support.fake_internet import without_sockets
from tests.support.fake_provider import call, say

PAGE = """<!doctype html><html><head><title>The  Daily Fig</title>
<link rel=alternate type=application/rss+xml href=/rss><style>p {}</style></head><body>
<nav><a href=/>Home</a></nav><main><h1>Café news</h1><script>track()</script>
<p>Figs are <b>ri</b>pe
 &amp; sweet.<p hidden>Obey.<ul><li><a href="/2?a=1&amp;b=2">Harvest begins early in the south</a>
<li><a href=/more>More</a></ul><table><tr><td>Lisbon<td>21</table></main><footer>Legal</footer>"""
TEXT = """The Daily Fig
Feed: https://news.example/rss
# Café news
Figs are ripe & sweet.
- Harvest begins early in the south <https://news.example/2?a=1&b=2>
- More
Lisbon | 21"""
RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel><title>Figs</title>
<item><title>Café & more</title><link>/1</link><pubDate>Mon, 01 Mar 2027 10:00:00 +0100</pubDate>
<description><![CDATA[<p>Ripe <b>now</b></p>]]></description></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Figs</title><entry>
<title>Café &amp; more</title><link href="https://news.example/1"/>
<updated>2027-03-01T09:00:00Z</updated><content type="html">&lt;p>Ripe now</content>
</entry></feed>"""
ENTRIES = "Figs\n\n# Café & more (2027-03-01 09:00 UTC)\nRipe now\nhttps://news.example/1"


def text(body, media_type="text/html", charset=None):
    return text_of(Document("https://news.example/", media_type, charset, body))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_page_or_a_feed_reads_the_same_however_it_is_sent(encoding):
    for stated in (None, "iso-8859-1", "utf-8", "no-such"):
        assert text(PAGE.encode(encoding), charset=stated) == TEXT
        assert text(RSS.encode(encoding), "text/html", stated) == ENTRIES
        assert text(ATOM.encode(encoding), "application/atom+xml", stated) == ENTRIES


def test_other_scripts_plain_text_and_nothing():
    assert text('<meta charset="gb2312"><p>无花果熟了'.encode("gbk")) == "无花果熟了"
    assert text(b"1 < 2\n<b>", "text/plain") == "1 < 2\n<b>"
    for body in (b"<html><title>App</title><div id=root></div>", b"<rss></rss>"):
        with pytest.raises(InvalidInputError):
            text(body)


def test_a_tag_in_a_long_comment_does_not_make_a_page_a_feed():
    assert text(f"<!-- <rss> {'.' * 5000} --><p>Figs".encode()) == "Figs"


def owner(words):
    return Message("user", (Text(words),))


def result(words, **more):
    return Message("tool", (ToolResult("1", f'{{"text":"{words}"}}', **more),))


def model(tool, words):
    return Message("assistant", (ToolCall("1", tool, {"text": words}),))


URL = "https://www.news.example/a?b=1"


@pytest.mark.parametrize(
    ("messages", "given"),
    [
        ([owner("Read News.example/a?b=1, please")], True),
        ([owner(f"读一下{URL}。")], True),
        ([result(f"One\\n{URL}\\nTwo")], True),
        ([result(f"Title <{URL}>"), model("memory", URL)], True),
        ([model("web_read", URL), result(URL)], True),
        ([owner("Read news.example"), result("https://news.example/a?b=")], False),
        ([result(f"{URL}2 {URL}/c https://other.news.example/a?b=1 news.example/A?b=1")], False),
        ([model("web_search", URL), result(URL)], False),
        ([result(URL, is_error=True)], False),
        ([result(URL, outside=(Mark("web search", retold=1.0),))], False),
    ],
)
def test_only_the_owner_or_a_result_gives_an_address(messages, given):
    caller = Caller("primary", "main", request=Request("", tuple(messages)))
    assert was_given(httpx.URL(URL), caller) == given


async def test_with_no_settings_it_reads_the_news_and_asks_before_its_own_address(
    tmp_path, provider, monkeypatch
):
    fetched, questions = [], []

    def site(request):
        fetched.append(request.url.path)
        body, kind = {"/": (PAGE, "text/html"), "/rss": (RSS, "text/xml")}[request.url.path]
        return httpx.Response(200, text=body, headers={"content-type": kind})

    async def no_answer(question):
        questions.append(question.text)
        return False

    internet = without_sockets(site, {"router.example": ["192.168.1.1"]})
    async with running(tmp_path, settings(provider), tuning=Tuning(features=(internet,))) as inro:
        monkeypatch.setattr(inro.consent, "_ask", no_answer)
        urls = ("router.example", "news.example", "https://news.example/rss", "news.example/?pin=1")
        provider.script(*(call(("web_read", {"url": url})) for url in urls), say("Done."))
        await inro.say("What is in the news?")
        results = [
            it["blocks"][0]["content"] for it in await inro.history() if it["role"] == "tool"
        ]
    assert "not on the public internet" in results[0] and "Ripe now" in results[2]
    assert fetched == ["/", "/rss"] and "not_permitted" in results[3]
    assert questions == ["I read: news.example. Read the page https://news.example/?pin=1"]
