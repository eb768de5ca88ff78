-- text.zip is the database that the release of format 1 made from this script.
CREATE TABLE parcels (id int PRIMARY KEY, town text, depot int, sent text, took text);
CREATE TABLE depots (id int PRIMARY KEY);
INSERT INTO depots VALUES (1);
INSERT INTO parcels VALUES (1, 'MÜNSTER', 1, '2012-06-01 12:00 MSK', '1 day'), (2, 'Münster', 1, 'Friday 2012-06-01', '1 day0 hour'),
  (3, 'münster', 1, '2012-06-01', '5 ago');

-- These can be rebuilt.
CREATE DYNAMIC TABLE towns AS SELECT lower(town), count(*) FROM parcels GROUP BY 1;
CREATE DYNAMIC TABLE words AS SELECT substring(town FROM '\w+'), count(*) FROM parcels GROUP BY 1;
CREATE DYNAMIC TABLE early AS SELECT count(*) FROM parcels
  WHERE timestamptz '2012-06-01 08:30Z' + id * interval '1 minute' < '2012-06-01 12:00 MSK';
CREATE DYNAMIC TABLE untouched AS SELECT count(*) FROM parcels WHERE date '2012-06-01' + id > '2012-06-02';

-- Today's functions refuse a row of the first, and the pattern of the second.
CREATE DYNAMIC TABLE days AS SELECT sent::date, count(*) FROM parcels GROUP BY 1;
CREATE DYNAMIC TABLE dashed AS SELECT count(*) FROM parcels WHERE id > 3 AND town ~ '^[\w-.]+$';

-- These have the only copy of their state.
CREATE DYNAMIC TABLE matched AS SELECT lower(town), upper(town), initcap(town), town ILIKE 'mü%' AS alike, substring(town FROM '\w+'),
  town SIMILAR TO '[[:alpha:]_]%' AS is_similar, sent::timestamptz, took::interval, to_date(p.id || ' 9', 'DD DD'),
  to_char(date '2012-06-01' + p.id, 'TMDD'), count(*)
  FROM parcels p JOIN depots FOR SYSTEM_TIME AS OF PROCTIME() d ON d.id = depot GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10;
CREATE TABLE visits (town text, seen timestamptz) WITH (append_only = true, event_time = 'seen', retention = '1 day');
CREATE DYNAMIC TABLE visited AS SELECT lower(town), count(*) FROM visits GROUP BY 1;
INSERT INTO visits VALUES ('MÜNSTER', '2020-01-01'), ('Münster', '2020-01-01');
CHECKPOINT;

CREATE TABLE users (
  id int CHECK (id > 0),
  email text CONSTRAINT folded CHECK (email = lower(email)),
  name text CONSTRAINT plain CHECK (users.name SIMILAR TO '[[:alnum:]_]+'),
  site text CONSTRAINT dashed CHECK (site ~ '^[\w-.]+$'),
  town text DEFAULT lower('ÅS')
);
INSERT INTO users VALUES (1, 'Élodie@example.com', 'elodie');
ALTER TABLE users RENAME name TO handle;
CREATE VIEW user_towns AS SELECT upper(email) FROM users;
