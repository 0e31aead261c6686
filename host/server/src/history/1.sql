-- Times are milliseconds since 1970.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    status TEXT NOT NULL,
    trigger TEXT NOT NULL,
    requested_by TEXT,
    date INTEGER NOT NULL,
    queued_at INTEGER NOT NULL,
    started_at INTEGER,
    seconds REAL,
    rows INTEGER NOT NULL DEFAULT 0,
    rows_rejected INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    missed INTEGER NOT NULL DEFAULT 0,
    resumed_from INTEGER,
    -- A JSON object, with null for the value of a secret.
    params TEXT NOT NULL DEFAULT '{}',
    cancelled_by TEXT,
    is_overdue INTEGER NOT NULL DEFAULT 0
) STRICT;
-- It holds all that the overview shows of a job's recent runs.
CREATE INDEX runs_of_job ON runs (job, id, status, started_at, date, seconds);
CREATE INDEX runs_by_status ON runs (status, job);
CREATE INDEX runs_resumed ON runs (resumed_from) WHERE resumed_from IS NOT NULL;

-- The job's report under the step '', and each task's under its step's path.
CREATE TABLE reports (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step TEXT NOT NULL,
    report TEXT NOT NULL,
    PRIMARY KEY (run, step)
) STRICT;

CREATE TABLE log_lines (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE schedules (
    job TEXT PRIMARY KEY,
    rule TEXT NOT NULL,
    handled_until INTEGER NOT NULL,
    is_paused INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Retention leaves these two alone.
CREATE TABLE totals (
    job TEXT NOT NULL,
    status TEXT NOT NULL,
    runs INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    rows_rejected INTEGER NOT NULL,
    last_run INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    PRIMARY KEY (job, status)
) STRICT, WITHOUT ROWID;

CREATE TABLE transfers (
    dataset TEXT NOT NULL,
    -- Empty for the way into the centre.
    subscriber TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    PRIMARY KEY (dataset, subscriber)
) STRICT, WITHOUT ROWID;

-- Webhook calls that are still to be made. `hook` is a digest, since a URL may be a secret.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    hook TEXT NOT NULL,
    body TEXT NOT NULL,
    raised_at INTEGER NOT NULL
) STRICT;

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    created_by TEXT NOT NULL
) STRICT;
