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
