"""The words that each kind of parser looks for, parted here by ¦."""


def _words(parted):
    return parted.split("¦")


MARKDOWN = _words(
    "a¦Word¦ ¦\n¦.¦. ¦, ¦!¦…¦。¦1¦1. ¦Dr.¦*¦_¦`¦```¦~~~¦#¦> ¦- ¦|¦[¦]¦](¦]: ¦(¦)¦<¦<b¦>¦<!--¦$¦\\¦"
    '\\frac{¦}¦&#1;¦&#10;¦&amp;¦http://¦www.¦.com/¦/¦"¦😀¦\u200d¦    '
)
YAML = _words(
    "---\n¦---¦\n¦ ¦\t¦: ¦title¦description: ¦touched: ¦status: ¦done¦2027-03-28¦0001-01-01¦&a ¦*a¦"
    "!!int ¦[¦]¦{¦}¦,¦? ¦- ¦|¦>¦#¦'¦\"¦\\¦\\ud800¦\\U99999999¦%YAML ¦...¦\x85¦\u2028¦\ufeff¦a"
)
TOML = _words(
    "\n¦ ¦=¦ = ¦\"¦'¦'''¦\"\"\"¦“¦#¦\\¦\\u0000¦[¦]¦{¦}¦,¦.¦a¦a.¦-¦_¦9¦0x¦f¦nan¦[agent]\n¦name¦"
    "wifi_name¦wifi_password¦ssh_key¦ssh-rsa ¦AAAA¦{\\rtf1 ¦\\u¦\\uc¦\\'81"
    f"¦{'9' * 5000}"
)
CALLS = _words(
    "a¦Hi. ¦ ¦\n¦<tool_call>¦</tool_call>¦<function=¦schedule¦>¦<parameter=op>¦[TOOL_CALLS]¦"
    '[¦]¦{¦}¦(¦)¦"¦"name": ¦"arguments": ¦,¦=¦`¦```¦tool_code¦<|¦<¦<code>¦\\'
)
HTML = _words(
    'a¦Word ¦ ¦\n¦<¦>¦<p>¦</p>¦<div>¦<main>¦<a href="/¦">¦</a>¦<li>¦<table>¦<td>¦<!--¦<![¦<script>¦'
    "&¦&#¦&amp;¦<meta ¦charset=¦<rss>¦<item>¦<title>"
)
ICALENDAR = _words(
    'a¦\r\n¦\r\n ¦:¦;¦,¦=¦"¦\\¦BEGIN:VEVENT\r\n¦END:VEVENT\r\n¦BEGIN:VALARM\r\n¦SUMMARY:¦UID:a\r\n¦'
    "DTSTART:20270302T090000Z\r\n¦RRULE:FREQ=DAILY¦;BYDAY=MO¦EXDATE:¦20270303T090000Z,¦;TZID="
)
JSON = _words('a¦ ¦[¦]¦{¦}¦,¦:¦"¦\\¦1¦{"mapping":¦"chat_messages":[¦{"text":"¦"title":"a",¦{},')
TIMES = _words("a¦ ¦,¦.¦:¦-¦/¦1¦12¦pm¦at ¦in ¦every ¦other ¦last ¦1st ¦and ¦mon¦june ¦days ")
