-- Columns named `json` hold the type of src/model that their comment names.

CREATE TABLE meta (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE matrices (
    name TEXT PRIMARY KEY,
    file TEXT, -- that the name was taken from
    fired INTEGER, -- when its schedule last fired
    due INTEGER, -- the first scheduled time that has had no sweep
    missed TEXT -- why not, if that is known
) WITHOUT ROWID;

CREATE TABLE sweeps (
    id INTEGER PRIMARY KEY,
    matrix TEXT NOT NULL,
    trial INTEGER NOT NULL,
    partial INTEGER NOT NULL,
    probe INTEGER NOT NULL, -- a step of a bisection or a reproducer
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
    flaky TEXT, -- Flaky
    slower TEXT, -- Shifts, if it was timed against a history of its own
    baseline INTEGER NOT NULL DEFAULT 0, -- conclusive, and neither flaky nor of a trial
    PRIMARY KEY (sweep, cell)
) WITHOUT ROWID;
CREATE INDEX cells_of_key ON cells (key, sweep, baseline);

-- The jobs of each cell's last start.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    sweep INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    run INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    shard INTEGER NOT NULL,
    json TEXT NOT NULL, -- JobResult, without `used`
    used TEXT,
    UNIQUE (sweep, cell, run, stage, shard)
);
CREATE TABLE toolchains (digest TEXT PRIMARY KEY, json TEXT NOT NULL); -- Used

-- Both parts are zstd. A job whose row is missing has been pruned.
CREATE TABLE transcripts (job INTEGER PRIMARY KEY, log BLOB NOT NULL, tests BLOB NOT NULL);

-- What later rules made of a job's transcript.
CREATE TABLE verdicts (job INTEGER NOT NULL, rules TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (job, rules)); -- Verdict

-- Each signature in each cell that has shown it.
CREATE TABLE sightings (
    signature TEXT NOT NULL,
    key INTEGER NOT NULL,
    first INTEGER NOT NULL, -- a sweep
    last INTEGER NOT NULL,
    cell INTEGER NOT NULL, -- in the last
    times INTEGER NOT NULL,
    flaky INTEGER NOT NULL, -- the last time that it was known
    is_bug INTEGER NOT NULL, -- and not only one more error of a kind
    PRIMARY KEY (signature, key)
) WITHOUT ROWID;

-- The change feed: sweeps in the order in which they ended. `json` is filled in when first read.
CREATE TABLE events (id INTEGER PRIMARY KEY, sweep INTEGER NOT NULL UNIQUE, json TEXT); -- Digest

-- What is under way, so that a new owner starts no attempt twice.
CREATE TABLE agents (id INTEGER PRIMARY KEY, json TEXT NOT NULL); -- AgentInfo
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    agent INTEGER NOT NULL,
    sweep INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    restart INTEGER NOT NULL,
    run INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    shard INTEGER NOT NULL
);
