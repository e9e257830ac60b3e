-- Columns named `json` hold the type of src/model that their comment names.

CREATE TABLE meta (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;

-- The file that each name was taken from, and when its schedule last fired.
CREATE TABLE matrices (name TEXT PRIMARY KEY, file TEXT, fired INTEGER) WITHOUT ROWID;

CREATE TABLE sweeps (
    id INTEGER PRIMARY KEY,
    matrix TEXT NOT NULL,
    trial INTEGER NOT NULL,
    partial INTEGER NOT NULL,
    state TEXT NOT NULL,
    started INTEGER NOT NULL, -- milliseconds since 1970
    ended INTEGER,
    cells INTEGER NOT NULL,
    passed INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    inconclusive INTEGER NOT NULL DEFAULT 0,
    node_seconds REAL NOT NULL DEFAULT 0
);
CREATE INDEX sweeps_of_matrix ON sweeps (matrix, id);
CREATE INDEX running_sweeps ON sweeps (id) WHERE state = 'running';

CREATE TABLE inputs (sweep INTEGER PRIMARY KEY, json TEXT NOT NULL); -- Inputs

-- Every distinct cell that a matrix has had.
CREATE TABLE keys (id INTEGER PRIMARY KEY, matrix TEXT NOT NULL, key TEXT NOT NULL, UNIQUE (matrix, key));

CREATE TABLE cells (
    sweep INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    key INTEGER NOT NULL,
    axes TEXT NOT NULL,
    restart INTEGER NOT NULL DEFAULT 0,
    avoid TEXT,
    outcome TEXT, -- NULL until it ends
    fault TEXT, -- Finding
    baseline INTEGER NOT NULL DEFAULT 0, -- conclusive, and not of a trial
    PRIMARY KEY (sweep, cell)
) WITHOUT ROWID;
CREATE INDEX cells_of_key ON cells (key, sweep);

-- The jobs of each cell's last start.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    sweep INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    shard INTEGER NOT NULL,
    json TEXT NOT NULL, -- JobResult, without `used`
    used TEXT,
    UNIQUE (sweep, cell, stage, shard)
);
CREATE TABLE toolchains (digest TEXT PRIMARY KEY, json TEXT NOT NULL); -- Used

-- Both parts are zstd. A job whose row is missing has been pruned.
CREATE TABLE transcripts (job INTEGER PRIMARY KEY, log BLOB NOT NULL, tests BLOB NOT NULL);

-- What later rules made of a job's transcript.
CREATE TABLE verdicts (job INTEGER NOT NULL, rules TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (job, rules)); -- Verdict

-- What is under way, so that a new owner starts no attempt twice.
CREATE TABLE agents (id INTEGER PRIMARY KEY, json TEXT NOT NULL); -- AgentInfo
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    agent INTEGER NOT NULL,
    sweep INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    restart INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    shard INTEGER NOT NULL
);
