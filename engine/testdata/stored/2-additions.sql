-- What format 1 could not store.
CREATE TABLE readings (value text, at timestamptz) WITH (append_only = true, event_time = 'at', retention = '10 days');
CREATE DYNAMIC TABLE kept AS SELECT count(*), sum(value::int) FROM readings;
INSERT INTO readings VALUES ('1', '2023-01-01');
CHECKPOINT;
INSERT INTO readings VALUES ('n/a', '2024-01-19'), ('2', '2024-01-19');
CREATE OR REPLACE DYNAMIC TABLE kept WITH (keep_totals = true) AS SELECT count(*), sum(try_cast(value AS int)) FROM readings;
CREATE DYNAMIC TABLE restored AS SELECT restore_value(value, NULL::jsonb) FROM (SELECT count::text AS value FROM kept) k;
CREATE TABLE shifts (starts time(0) PRIMARY KEY, breaks time[]);
CREATE DYNAMIC TABLE first_shift AS SELECT min(starts), max(starts - make_time(extract(hour FROM starts)::int, 0, 0)) FROM shifts;
INSERT INTO shifts VALUES ('09:00', '{12:30}'), ('24:00', NULL);
CREATE TYPE mood AS ENUM ('sad', 'happy');
CREATE TABLE moods (m mood PRIMARY KEY DEFAULT 'sad', earlier mood[]);
CREATE DYNAMIC TABLE best_mood AS SELECT max(m), count(*) FILTER (WHERE m > 'sad'::mood) FROM moods;
CREATE DYNAMIC TABLE mood_scale AS SELECT m, enum_first(m), enum_last(m), enum_range(m) FROM moods;
INSERT INTO moods VALUES ('sad', '{happy}');
ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy';
INSERT INTO moods VALUES ('ok', NULL);
