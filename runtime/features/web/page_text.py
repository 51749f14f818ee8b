"""The readable text of a page or a feed. It runs in a child process."""

import io
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from runtime.base.clipping import one_line
from runtime.base.errors import InvalidInputError

MOST_CHARACTERS = 200_000
ENTRIES = 20
HEADLINE = 25  # bytes: the address of a link with fewer is not worth its tokens

_UNREAD = (
    "script, style, template, svg, canvas, iframe, object, select, button, nav, aside, footer, "
    "dialog, [hidden], [aria-hidden=true], [role=navigation], [role=banner], [role=dialog], "
    "[style*='display:none'], [style*='display: none'], sup.reference, .mw-editsection"
)
_BLOCK = re.compile(
    r"p|div|br|hr|h[1-6]|[uod]l|li|d[dt]|tr|table|pre|blockquote|section|article|"
    r"header|main|form|figure|figcaption|caption|address|details|summary"
)
_FEEDS = "link[type='application/rss+xml'], link[type='application/atom+xml']"


class Document(NamedTuple):
    url: str
    media_type: str
    charset: str | None
    body: bytes


def text_of(document: Document) -> str:
    text = _decoded(document)
    root = re.search(r"<([a-zA-Z][\w:]*)", re.sub(r"(?s)<!--.*?(-->|$)", "", text[:4096]))
    if root and root[1].lower() in ("rss", "feed", "rdf:rdf"):
        text = _feed(text, document.url)
    elif "html" in document.media_type or (root and root[1].lower() == "html"):
        text = _page(text, document.url)
    elif "\0" in text:
        raise InvalidInputError("That is no page or feed, and holds no text.")
    if not text.strip():
        raise InvalidInputError("That page has no text without JavaScript. Try another.")
    cut = f"\n[Cut at {MOST_CHARACTERS} characters.]" if text[MOST_CHARACTERS:] else ""
    return text[:MOST_CHARACTERS].strip().encode(errors="replace").decode() + cut


def _decoded(document: Document) -> str:
    """Pages often name the wrong encoding, whereas what reads as UTF-8 nearly always is."""
    body = document.body
    if body[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return body.decode("utf-16", "replace")
    text = body.decode("utf-8-sig", "replace")
    stated = re.search(rb"(?i)(?:charset|encoding) *= *[\"']?([\w-]+)", body[:4096])
    name = (document.charset or (stated[1].decode() if stated else "")).lower()
    wrong = text[:-1].count("\ufffd")
    if not wrong or wrong < len(re.findall("[^\0-\x7f\ufffd]", text)) / 2:
        return text
    wider = {"gb2312": "gb18030", "gbk": "gb18030", "iso-8859-1": "cp1252", "utf-8": "cp1252"}
    with suppress(LookupError, ValueError):
        return body.decode(wider.get(name, name), "replace")
    return body.decode("cp1252", "replace")


def _page(markup: str, url: str) -> str:
    tree = LexborHTMLParser(markup)
    title = tree.css_first("title")
    lines = [one_line(title.text(), 200)] if title else []
    lines += [f"Feed: {it}" for feed in tree.css(_FEEDS)[:2] if (it := _address(feed, url))]
    for node in reversed(tree.css(_UNREAD)):
        if node.tag not in ("html", "body"):  # some are hidden until a script has run
            node.remove()
    whole = _lines(tree.body, url)
    for selector in ("main, [role=main]", "article"):
        if len(found := tree.css(selector)) == 1:
            part = _lines(found[0], url)
            whole = part if 4 * len(part) > len(whole) else whole
    return "\n".join([*lines, whole]) if whole else ""


def _lines(root: LexborNode | None, url: str) -> str:
    lines = (" ".join(line.split()) for line in "".join(_pieces(root, url)).split("\n"))
    return "\n".join(line.strip("| ") for line in lines if line.strip("#-| "))


def _pieces(root: LexborNode | None, url: str) -> Iterator[str]:
    waiting: list[LexborNode | str] = [root] if root else []
    while waiting:
        if isinstance(node := waiting.pop(), str):
            yield node
        elif node.is_text_node:
            yield re.sub(r"\s+", " ", node.text_content or "")
        elif node.is_element_node:
            before, after = _around(node, url)
            yield before
            waiting += [after, *reversed(list(node.iter(include_text=True)))]


def _around(node: LexborNode, url: str) -> tuple[str, str]:
    tag = node.tag or ""
    if tag == "a" and url and len(" ".join(node.text().split()).encode()) >= HEADLINE:
        return "", f" <{address}>" if (address := _address(node, url)) else ""
    if tag in ("td", "th"):
        return " | ", ""
    if not _BLOCK.fullmatch(tag):
        return "", ""
    return "\n" + ("- " if tag == "li" else "# " if tag[1:].isdigit() else ""), "\n"


def _address(node: LexborNode, base: str) -> str:
    return _absolute(node.attributes.get("href") or "", base)


def _absolute(link: str, base: str) -> str:
    with suppress(ValueError):
        if link.strip()[:1] not in ("", "#"):
            address = urljoin(base, link.strip())
            return address if re.fullmatch(r"https?://\S{1,500}", address) else ""
    return ""


def _feed(markup: str, url: str) -> str:
    import feedparser

    # As a stream, since it would take a string for an address or a file's name.
    feed = feedparser.parse(
        io.BytesIO(markup.encode(errors="replace")),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not feed.entries:
        raise InvalidInputError("That feed has no entries.")
    entries = [_entry(entry, url) for entry in feed.entries[:ENTRIES]]
    return "\n\n".join([_plain(feed.feed.get("title", ""), 200), *entries])


def _entry(entry: Any, url: str) -> str:
    stamp = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    title = _plain(entry.get("title", ""), 200)
    lines = (
        f"# {title}" + (time.strftime(" (%Y-%m-%d %H:%M UTC)", stamp) if stamp else ""),
        _plain(entry.get("summary", ""), 300),
        _absolute(entry.get("link", ""), url),
    )
    return "\n".join(filter(None, lines))


def _plain(markup: str, characters: int) -> str:
    tree = LexborHTMLParser(markup[: 20 * characters])
    tree.strip_tags(["script", "style"])
    return one_line(_lines(tree.body, ""), characters)
