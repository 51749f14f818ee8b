"""Find a message that has rotted into other good text, which SQLite passes over."""

import sqlite3
import zlib

from runtime.storage import losses

BATCH = 100  # messages in one transaction
LONGEST_MENDED = 64 * 1024  # bytes: the search takes a step for each bit
_POLYNOMIAL = 0xEDB88320  # CRC-32's, reflected
_AFTER = """SELECT id, CAST(blocks AS BLOB), crc FROM messages LEFT JOIN checksums ON message = id
    WHERE id > ? ORDER BY id LIMIT ?"""


def record(db: sqlite3.Connection, message: int, blocks: bytes) -> None:
    db.execute("REPLACE INTO checksums VALUES (?, ?)", (message, zlib.crc32(blocks)))


def check_some(db: sqlite3.Connection, after: int) -> tuple[int, set[str]]:
    """The last message checked, or 0 at the end, and what was hit, as names for `losses`."""
    last, hit = 0, set[str]()
    for last, blocks, crc in db.execute(_AFTER, (after, BATCH)):
        if crc is None:
            record(db, last, blocks)
        elif difference := int(crc) ^ zlib.crc32(blocks):
            if right := _with_a_bit_put_back(blocks, difference):
                db.execute(
                    "UPDATE messages SET blocks = CAST(? AS TEXT) WHERE id = ?", (right, last)
                )
            hit.add(losses.MENDED if right else "messages")
            record(db, last, right or blocks)  # so that it is told once
    return last, hit


def _with_a_bit_put_back(data: bytes, difference: int) -> bytes | None:
    """Two CRCs differ by a value that depends only on how far from the end the bit is."""
    if difference.bit_count() == 1:  # the checksum itself was hit
        return data
    value = 1
    for bit in reversed(range(8 * len(data) if len(data) <= LONGEST_MENDED else 0)):
        value = value >> 1 ^ _POLYNOMIAL * (value & 1)
        if value == difference:
            return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")
    return None
