-- `length` counts the positions given out; `progress` says how far the transcript was read.
CREATE TABLE sessions (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, length INTEGER NOT NULL DEFAULT 0, progress TEXT);
-- Numbers are never reused, so those past the last one sent are the spool for a remote.
CREATE TABLE items (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, place INTEGER NOT NULL UNIQUE, kind TEXT NOT NULL, at INTEGER NOT NULL, session TEXT, agent TEXT, author TEXT, importance INTEGER, text TEXT NOT NULL);
CREATE INDEX facts ON items (importance) WHERE importance IS NOT NULL;
-- Ids never to store: forgotten, off the record, or stored under another id.
CREATE TABLE barred (id TEXT PRIMARY KEY) WITHOUT ROWID;
-- What a remote should forget too.
CREATE TABLE deletions (number INTEGER PRIMARY KEY, id TEXT NOT NULL);
-- Small named values.
CREATE TABLE cells (name TEXT PRIMARY KEY, value BLOB NOT NULL);
-- The rest derives from `items`.
CREATE TABLE fresh (place INTEGER PRIMARY KEY, shape INTEGER NOT NULL, day INTEGER NOT NULL, terms BLOB NOT NULL);
CREATE TABLE postings (key INTEGER PRIMARY KEY, total INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE layout (part INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE vectors (place INTEGER PRIMARY KEY, vector BLOB NOT NULL);
