"""The forms in which each family of models writes a call, when its server does not parse it.

Hermes, Qwen    <tool_call>{"name": N, "arguments": {…}}</tool_call>
Qwen3-Coder     <function=N><parameter=K>V</parameter></function>
Claude, DSML    <invoke name="N"><parameter name="K">V</parameter></invoke>
GLM             <tool_call>N<arg_key>K</arg_key><arg_value>V</arg_value></tool_call>
Llama, LFM      <|python_tag|>{"name": N, "parameters": {…}}, <function=N>{…}, [N(K=V)]
Mistral         [TOOL_CALLS][{"name": N, …}], [TOOL_CALLS]N[ARGS]{…}
DeepSeek, Kimi  <|tool_call_begin|>N<|a separator|>{…}<|tool_call_end|>
Gemma           <|tool_call>call:N{K:<|"|>V<|"|>}<tool_call|>, or N(K=V) in a tool_code block
gpt-oss         <|channel|>commentary to=functions.N<|message|>{…}<|call|>

A server may also drop the special tokens, which leaves the likes of N{…} or call:N{…}.
"""

import ast
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from runtime.models.reader import MALFORMED, Json, as_json, parse_object


class Written(NamedTuple):
    name: str
    arguments: Json | None  # None if they cannot be read


Parsed = tuple[list[Written], int]  # and where they end

REMEMBERED_BRACKETS = 2000

_BAR = "[|｜]"
_TAG = rf"</?(?:{_BAR}+DSML{_BAR}+ ?|\w{{1,12}}:|{_BAR})?"
_WRAPPER = (
    r"(?:(?:start_|end_)?(?:tool|function)[_▁]?(?:calls?|use|code)(?:[_▁][a-z_▁]{1,20})?|tools"
    r"|python_(?:tag|start|end)|(?:start|end)_action|action_(?:start|end)|plugin(?=\|)|eom_id)"
)
# It stands around calls, and says nothing of them.
_MARK = (
    rf"{_TAG}{_WRAPPER}{_BAR}?>|<\|(?:call|channel)\|>(?:commentary|analysis)?"
    r"|\[/?(?:tool_calls?|(?:end_)?tool_request)\]|```tool_(?:code|call)"
)
_ELEMENT = (
    rf"""{_TAG}(?:function|invoke)(?:=| name=)["']?(?P<element>[\w.:-]{{1,99}}+)["']?"""
    r"(?:>|(?=[ ,]?\{))"
)
MARKED = rf"{_MARK}|{_ELEMENT}"
JSON_START = (
    r"""(?:\[\s{0,20})?\{\s{0,20}["']"""
    r"""(?:name|action|tool(?:_name|_calls?)?|function(?:_call)?|type|id|arguments|parameters)["']"""
)
LINE_STARTS = ("to=functions.", "commentary to=", "assistantcommentary to=", "functools[")
# The same, around the name of a tool that exists.
NAMED_STARTS = (
    *("%s(", "functions.%s(", "default_api.%s(", "functions.%s:", "%s{", "%s[ARGS]", "call:%s{"),
    *("<%s>{", "<%s>\n{", "Action: %s\nAction Input:"),
)

_NAME_KEYS = "name", "tool", "tool_name", "function", "action"
_ARGUMENT_KEYS = "arguments", "parameters", "args", "input", "tool_input", "action_input", "params"
_OTHER_KEYS = "id", "type", "index", "tool_call_id"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_marks = _pattern(rf"(?:[\s,;]*(?:{_MARK}|{_TAG}(?:function|invoke)>))*+")
_gap = _pattern(r"[\s,;]*(?:```(?:json|python)\s*|functools)?")
_fence_end = _pattern(r"\s*```(?!\w)")
_element = _pattern(_ELEMENT)
_parameter = _pattern(
    rf"""\s*{_TAG}param(?:eter)?(?:=| name=)["']?([\w.-]+)[^<>]*>\n?(.*?)\n?"""
    rf"(?:(?=</){_TAG}param(?:eter)?>|(?=<parameter=|</function>))"
)
_pair = _pattern(r"\s*<arg_key>\s*([\w.-]+)\s*</arg_key>\s*<arg_value>(.*?)</arg_value>")
_closing = _pattern(r"\s*(?=</|<\|(?:tool_call_end|call)|<tool_call\|)")
_name = _pattern(
    r"(?:(?:assistant)?commentary\s*)?"
    rf"(?:to=|call:|Action: |<(?=\w+>\s*\{{)|function<{_BAR}tool.sep{_BAR}>)?"
    r"([a-z_][\w.-]{0,99})(?::\w+)?"
    rf"(?:\s|<{_BAR}(?:tool.sep|tool.call.argument.begin|constrain|channel|message){_BAR}>"
    r"|\[ARGS\]|\[CALL_ID\]\w+|commentary|```|json|>|Action Input:)*+"
)
_any_name = _pattern(r"""["'](?:name|tool)["']\s*:\s*["']([\w.-]+)""")
_bare_start = _pattern(
    r"(?:\[\s*|print\(|call:|Action: |<)?([\w.]+)"
    r"""(?:\(\s*\w+=|(?:\[ARGS\]|:\d+|>|\sAction Input:)?\s*\{\s*(?:"|\w+:))"""
)
_last_mark = _pattern(rf"(?=</){_TAG}{_WRAPPER}>|<tool_call\|>|<\|call\|>")
_gemma = _pattern(
    r"""(<\|"\|>|<escape>)(.*?)\1|("(?:[^"\\]|\\.)*+")"""
    r"""|((?<=[{,])\s*[\w-]++(?=\s*:)|(?<=:)(?!true\b|false\b|null\b)[a-z][^,{}\[\]"<]*+)"""
)
_token = _pattern(
    r"""(<\|"\|>|<escape>|"{3}|'{3}).*?\1|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[(\[{}\])]"""
)
_json = json.JSONDecoder(strict=False)  # models leave line breaks in strings


def calls_at(text: str, start: int, is_tool: Callable[[str], bool]) -> Parsed | None:
    """The calls that begin here, with their marks. A stray closing mark gives an empty list."""
    calls: list[Written] = []
    at = start
    while True:
        after_marks = _end(_marks, text, at)
        marks = text[at:after_marks]
        marked = _opens(marks) or text.startswith(LINE_STARTS, at)
        body = _end(_gap, text, after_marks)
        found = _body(text, body, marked)
        bare = not (marked or _element.match(text, body))
        if found and (not bare or _is_meant(found[0], is_tool, first=not text[:at].strip())):
            calls += found[0]
            fenced = "```" in text[at:body] or "```json" in text[body : body + 120]
            at = _end(_fence_end, text, found[1]) if fenced else found[1]
            continue
        doubtful = marks.strip() in ("<tools>", "</tools>")  # which is ordinary XML too
        if marks and bare and (calls or not doubtful):
            return calls, after_marks
        if not found and (name := _broken(text, body, bare or doubtful, is_tool)):
            closed = _last_mark.search(text, body)
            return [*calls, Written(name, None)], closed.end() if closed else len(text)
        return (calls, at) if calls else None


def _is_meant(calls: list[Written], is_tool: Callable[[str], bool], first: bool) -> bool:
    """With no mark, a call of a tool that does not exist counts only as the whole reply."""
    return all(call.arguments is not None and (first or is_tool(call.name)) for call in calls)


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _opens(marks: str) -> bool:
    last = marks[max(marks.rfind("<"), marks.rfind("["), 0) :].lower()
    return bool(last) and not re.search(r"/|end|eom|<\|call\||<tool_call\|", last)


def _broken(text: str, at: int, bare: bool, is_tool: Callable[[str], bool]) -> str | None:
    """The name of a call that was begun and cannot be read. None if this is just text."""
    found = _element.match(text, at) or _bare_start.match(text, at)
    if not found and text.startswith(("{", "["), at):
        found = None if bare and _literal(text, at) else _any_name.search(text, at, at + 2000)
    elif not (found or bare):
        found = _name.match(text, at)
    if found and is_tool(found[1]):
        return found[1]
    return "unnamed" if not bare and text[at : at + 1] in ("{", "[", "<", "") else None


def _body(text: str, at: int, marked: bool) -> Parsed | None:
    if element := _element.match(text, at):
        return _with_arguments(element[1], text, _end(_gap, text, element.end()))
    if text.startswith(("{", "["), at) and (literal := _literal(text, at)):
        return (calls, literal[1]) if (calls := _from_json(literal[0], marked)) else None
    named = _name.match(text, at)
    if text.startswith("[", at) or (named and text.startswith("(", named.end(1))):
        return _from_python(text, at)
    if named and (marked or text.startswith("{", named.end())):
        return _with_arguments(named[1], text, named.end())
    return None


def _with_arguments(name: str, text: str, at: int) -> Parsed | None:
    if text.startswith("{", at):
        literal = _literal(text, at)
        if literal is None:
            return None
        closer = f"</{name}>" * text.startswith(f"</{name}>", literal[1])
        return [Written(name, _as_object(literal[0]))], literal[1] + len(closer)
    arguments = {}
    while found := _parameter.match(text, at) or _pair.match(text, at):
        arguments[found[1]], at = found[2], found.end()
    return ([Written(name, arguments)], at) if _closing.match(text, at) else None


def _as_object(value: Any) -> Json | None:
    try:
        return parse_object(value if isinstance(value, str) else as_json(value))
    except (*MALFORMED, OverflowError):
        return None


def _from_json(value: Any, marked: bool) -> list[Written]:
    if isinstance(value, list):
        each = [_from_json(item, marked) for item in value if isinstance(item, dict)]
        return [call for calls in each for call in calls] if all(each) else []
    if not isinstance(value, dict):
        return []
    for key in ("tool_calls", "tool_call", "function", "function_call"):
        if isinstance(value.get(key), dict | list):
            return _from_json(value[key], marked)
    name = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    if name is None or not re.fullmatch(r"[\w.:-]{1,99}", value[name]):
        return []
    rest = {key: each for key, each in value.items() if key != name}
    given = next((key for key in _ARGUMENT_KEYS if key in rest), None)
    if given and (marked or rest.keys() <= {given, *_OTHER_KEYS}):
        return [Written(value[name], _as_object(rest[given] or {}))]
    return [Written(value[name], _as_object(rest))] if marked else []


def _balanced(text: str, at: int) -> int:
    """Where the first bracket from here closes. Raises ValueError if it never does."""
    opened, never_closed = list[int](), _never_closed(text)
    for token in _token.finditer(text, at):
        if token.start() in never_closed:
            break
        if token[0] in "([{":
            opened.append(token.start())
        elif token[0] in ")]}" and opened:
            opened.pop()
        if not opened:
            return token.end()
    never_closed.update(opened[:REMEMBERED_BRACKETS])
    raise ValueError("no closing bracket")


@lru_cache(maxsize=1)
def _never_closed(text: str) -> set[int]:
    """The brackets found so far, or each in a runaway reply would be followed to its end."""
    return set()


def _literal(text: str, at: int) -> tuple[Any, int] | None:
    """JSON, or what Python or Gemma would write for it."""

    def quoted(found: re.Match[str]) -> str:
        return found[3] or json.dumps(found[4].strip() if found[4] else found[2])

    try:
        end = _balanced(text, at)
    except ValueError:
        return None
    readers: tuple[Callable[[str], Any], ...] = (
        _json.decode,
        lambda source: _value(ast.parse(source, mode="eval").body),
        lambda source: _json.decode(_gemma.sub(quoted, source)),
    )
    for read in readers:
        try:
            return read(text[at:end]), end
        except (*MALFORMED, SyntaxError, MemoryError):
            continue
    return None


def _from_python(text: str, at: int) -> Parsed | None:
    """It is parsed, and never evaluated."""
    try:
        end = _balanced(text, at)
        tree = ast.parse(text[at:end], mode="eval").body
        calls = [_python_call(each) for each in getattr(tree, "elts", [tree])]
    except (*MALFORMED, SyntaxError, MemoryError):
        return None
    return (calls, end) if calls else None


def _python_call(node: Any) -> Written:
    if ast.unparse(node.func) == "print":
        return _python_call(node.args[0])
    arguments = {each.arg: _value(each.value) for each in node.keywords}
    if len(node.args) == 1 and isinstance(node.args[0], ast.Dict) and not arguments:
        return Written(ast.unparse(node.func), _as_object(_value(node.args[0])))
    return Written(ast.unparse(node.func), None if node.args else _as_object(arguments))


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id="true" | "false" | "null"):
            return json.loads(node.id)
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            return {_value(key): _value(value) for key, value in pairs if key}
        case ast.List():
            return [_value(each) for each in node.elts]
    return ast.literal_eval(node)
