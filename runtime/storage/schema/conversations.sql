CREATE TABLE IF NOT EXISTS conversations (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    prefix TEXT -- JSON: the frozen system prompt
);

CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    time REAL NOT NULL,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    blocks TEXT NOT NULL -- JSON: a list of typed blocks
);
CREATE INDEX IF NOT EXISTS messages_in_order ON messages (conversation, id);

CREATE TABLE IF NOT EXISTS checksums ( -- a message that has none gets one at the next check
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    crc INTEGER NOT NULL -- CRC-32 of its blocks
);
CREATE TRIGGER IF NOT EXISTS checksum_outdated AFTER UPDATE OF blocks ON messages
BEGIN DELETE FROM checksums WHERE message = old.id; END;

CREATE TABLE IF NOT EXISTS kept (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE -- waits for the network
);

CREATE TABLE IF NOT EXISTS withdrawn (message INTEGER PRIMARY KEY); -- all that notes withdraw

CREATE TABLE IF NOT EXISTS arrivals ( -- notes that wait for the next turn's boundary
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    text TEXT NOT NULL,
    outside TEXT NOT NULL DEFAULT '[]' -- JSON: its marks
);

CREATE TABLE IF NOT EXISTS conversation_titles ( -- that the owner gave
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    title TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS deleted_conversations ( -- until they are erased
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE
);

CREATE TABLE IF NOT EXISTS receipts ( -- the keys that senders gave their newest messages
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL
);
