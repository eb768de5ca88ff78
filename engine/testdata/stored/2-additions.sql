-- What format 1 could not store.
CREATE TABLE readings (value text, at timestamptz) WITH (append_only = true, event_time = 'at', retention = '10 days');
CREATE DYNAMIC TABLE kept AS SELECT count(*), sum(value::int) FROM readings;
INSERT INTO readings VALUES ('1', '2023-01-01');
CHECKPOINT;
INSERT INTO readings VALUES ('n/a', '2024-01-19'), ('2', '2024-01-19');
CREATE OR REPLACE DYNAMIC TABLE kept WITH (keep_totals = true) AS SELECT count(*), sum(try_cast(value AS int)) FROM readings;
CREATE DYNAMIC TABLE restored AS SELECT restore_value(value, NULL::jsonb) FROM (SELECT count::text AS value FROM kept) k;
CREATE TABLE shifts (starts time(0) PRIMARY KEY, breaks time[]);
CREATE DYNAMIC TABLE first_shift AS SELECT min(starts), max(starts - make_time(1, 0, 0)) FROM shifts;
INSERT INTO shifts VALUES ('09:00', '{12:30}'), ('24:00', NULL);
