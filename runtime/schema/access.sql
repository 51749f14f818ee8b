CREATE TABLE IF NOT EXISTS sign_in_labels (
    digest TEXT PRIMARY KEY REFERENCES sign_ins ON DELETE CASCADE,
    label TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pin (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    salt BLOB NOT NULL,
    hash BLOB NOT NULL, -- scrypt
    digits INTEGER NOT NULL,
    misses INTEGER NOT NULL -- in a row
);
