-- A history as version 1 wrote it. It never changes: every later release must open it.
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO runs VALUES(1,'j','failed','manual','admin',1798283292033,1798283292033,1798283292048,0.18846086000000000781,0,0,'step `gate` failed: `false` ended with exit status 1',0,NULL,'{}',NULL,0);
CREATE TABLE reports (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step TEXT NOT NULL,
    report TEXT NOT NULL,
    PRIMARY KEY (run, step)
) STRICT;
INSERT INTO reports VALUES(1,'','{"format_version":1,"job":"j","status":"failed","error":"step `gate` failed: `false` ended with exit status 1","problems":[{"class":"data","message":"step `gate` failed: `false` ended with exit status 1","node":null,"place":null,"excerpt":null}],"committed":[],"dry_run":false,"date":"2026-12-26T11:08:12.033Z","params":{},"untrusted":true,"started_at":"2026-12-26T11:08:12.141Z","seconds":0.058768546,"steps":[{"id":"note","kind":"exec","after":[],"on_failure":[],"status":"succeeded","error":null,"reason":null,"carried_over":false,"seconds":0.031127292,"rows_in":0,"rows_out":0,"rows_rejected":0,"committed":[],"attempts":[{"status":"succeeded","error":null,"transient":false,"in_doubt":false,"started_at":"2026-12-26T11:08:12.141Z","seconds":0.031127292,"committed":[],"exit_code":0,"agent":null,"report":null}],"steps":[]},{"id":"gate","kind":"exec","after":["note"],"on_failure":[],"status":"failed","error":"`false` ended with exit status 1","reason":null,"carried_over":false,"seconds":0.02707166,"rows_in":0,"rows_out":0,"rows_rejected":0,"committed":[],"attempts":[{"status":"failed","error":"`false` ended with exit status 1","transient":false,"in_doubt":false,"started_at":"2026-12-26T11:08:12.173Z","seconds":0.02707166,"committed":[],"exit_code":1,"agent":null,"report":null}],"steps":[]}],"nodes":[]}');
CREATE TABLE log_lines (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;
INSERT INTO log_lines VALUES(1,0,'2026-12-26T11:08:12.149Z INFO  note/flowgate: started');
INSERT INTO log_lines VALUES(1,1,'2026-12-26T11:08:12.172Z INFO  note/flowgate: succeeded in 0.03 s');
INSERT INTO log_lines VALUES(1,2,'2026-12-26T11:08:12.173Z INFO  gate/flowgate: started');
INSERT INTO log_lines VALUES(1,3,'2026-12-26T11:08:12.200Z ERROR gate/flowgate: failed: `false` ended with exit status 1');
INSERT INTO log_lines VALUES(1,4,'2026-12-26T11:08:12.204Z INFO  flowgate: j failed in 0.06 s; nothing committed');
CREATE TABLE schedules (
    job TEXT PRIMARY KEY,
    rule TEXT NOT NULL,
    handled_until INTEGER NOT NULL,
    is_paused INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO schedules VALUES('j','0 2 29 2 * (UTC)',1798283291765,0);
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
INSERT INTO totals VALUES('j','failed',1,0,0,1,1798283292247);
CREATE TABLE transfers (
    dataset TEXT NOT NULL,
    -- Empty for the way into the centre.
    subscriber TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    PRIMARY KEY (dataset, subscriber)
) STRICT, WITHOUT ROWID;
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
INSERT INTO tokens VALUES('admin','admin','4304a9c09987a245d18e6331ddbba9db59e93e3c963f13b4e84ca443c9f77ec5',1798283291742,'the first start');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('runs',1);
CREATE INDEX runs_of_job ON runs (job, id, status, started_at, date, seconds);
CREATE INDEX runs_by_status ON runs (status, job);
CREATE INDEX runs_resumed ON runs (resumed_from) WHERE resumed_from IS NOT NULL;
COMMIT;
