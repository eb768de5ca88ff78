-- What format 1 could not store.
CREATE TABLE readings (value text, at timestamptz) WITH (append_only = true, event_time = 'at', retention = '10 days');
CREATE DYNAMIC TABLE kept AS SELECT count(*), sum(value::int) FROM readings;
INSERT INTO readings VALUES ('1', '2023-01-01');
CHECKPOINT;
INSERT INTO readings VALUES ('n/a', '2024-01-19'), ('2', '2024-01-19');
CREATE OR REPLACE DYNAMIC TABLE kept WITH (keep_totals = true) AS SELECT count(*), sum(try_cast(value AS int)) FROM readings;
CREATE DYNAMIC TABLE restored AS SELECT restore_value(value, NULL::jsonb) FROM (SELECT count::text AS value FROM kept) k;
