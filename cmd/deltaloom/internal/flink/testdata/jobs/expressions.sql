-- Every rule, over NULLs and edge values. A column whose name starts with "approximate" is compared to 14 digits.
CREATE TABLE integers (id serial PRIMARY KEY, s smallint, a int, b int, big bigint, p boolean, q boolean);
INSERT INTO integers (s, a, b, big, p, q) SELECT a % 100, a, b, a::bigint * 4000000000000, a > 0, b > 0
  FROM (VALUES (-7), (0), (7), (1000000), (NULL)) x (a), (VALUES (-2), (0), (7), (NULL)) y (b);
CREATE DYNAMIC TABLE logic AS SELECT id, p AND q AS c1, p OR q AS c2, NOT p AS c3, a = b AS c4, a <> b AS c5, s < b AS c6, a <= big AS c7,
  p > q AS c8, a >= b AS c9, a IS DISTINCT FROM b AS c10, a IS NOT DISTINCT FROM b AS c11, a IS NULL AS c12, a IS NOT NULL AS c13,
  p IS TRUE AS c14, p IS NOT TRUE AS c15, p IS FALSE AS c16, p IS NOT FALSE AS c17, a IN (7, -7) AS c18, a NOT IN (7, NULL) AS c19,
  a IN (b, 0, 1) AS c20, a NOT IN (0, 7) AS c21, a NOT BETWEEN -7 AND 0 AS c22, CASE WHEN p THEN 'yes' WHEN q THEN 'perhaps' END AS c23,
  CASE a WHEN 7 THEN 1.5 ELSE b END AS c24, coalesce(a, b, -1) AS c25, nullif(a, b) AS c26, greatest(a, b, s) AS c27, least(a, big, NULL) AS c28,
  a = 7 OR a IS NULL AS c29, (a > 0 AND a < 0) IS NULL AS c30, a = a AS c31, a * 0 AS c32
  FROM integers;
CREATE DYNAMIC TABLE integer_arithmetic AS SELECT id, s + s AS c1, a - big AS c2, s * b AS c3, CASE WHEN b <> 0 THEN a / b END AS c4,
  big / -3 AS c5, s / 2::smallint AS c6, a % nullif(b, 0) AS c7, mod(big, 7) AS c8, -s AS c9, abs(big) AS c10, s % -4::smallint AS c11,
  a::bigint * 100000 AS c12, b::smallint AS c13, (big + 1)::real AS c14, (big + 1)::float8 AS c15, p::int AS c16, a::boolean AS c17,
  big::numeric AS c18, a::numeric(12,3) AS c19, a::numeric(7,-1) AS c20, big::text AS c21, p::text AS c22, a::varchar(2) AS c23,
  concat(a, p, '-', NULL, b) AS c24, (E' \t' || a || ' ')::int AS c25, big < -9223372036854775807 - 1 AS c26, b + -2147483640 AS c27
  FROM integers;

CREATE TABLE decimals (id serial PRIMARY KEY, a numeric(12,3), b numeric(5,1), free numeric, wide numeric(38,10));
INSERT INTO decimals (a, b, free, wide) SELECT a, b, a * 1.00001, a * 1000000.0000001
  FROM (VALUES (-2.5), (-0.005), (0), (0.5), (2.5), (999999999.999), (NULL)) x (a), (VALUES (-0.3), (0), (7), (NULL)) y (b);
CREATE DYNAMIC TABLE decimal_arithmetic AS SELECT id, a + b AS c1, free - a AS c2, wide + free AS c3, a * b AS c4, free * free AS c5,
  wide * b AS c6, a / nullif(b, 0) AS approximate_7, free / 3 AS approximate_8, round(wide / 7 * 100, 2) AS c9, a % nullif(b, 0) AS c10,
  mod(wide, 0.7) AS c11, -a AS c12, abs(wide) AS c13, sign(a) AS c14, floor(a) AS c15, ceil(a) AS c16, ceiling(wide) AS c17,
  round(a) AS c18, round(a, 2) AS c19, round(a, -1) AS c20, round(b, 3)::text AS c21, trunc(a) AS c22, trunc(wide, 1) AS c23,
  a::int AS c24, wide::float8 AS c25, a::real AS c26, a::numeric(12,2) AS c27, a::text AS c28, (a * b)::text AS c29, a::text::numeric(11,1) AS c30,
  a = b AS c31, wide > a AS c32, coalesce(a, b) AS c33, greatest(a, b) AS c34, a IN (2.5, -0.005, 1) AS c35, free = 2.500025 AS c36, b::numeric AS c37,
  (a * 0 - 12219721076.999999)::numeric(18,6)::float8 AS c38, (a % 0.9)::text::numeric(3,3) AS c39
  FROM decimals;
CREATE DYNAMIC TABLE decimal_aggregates AS SELECT b, sum(wide), sum(free * free) AS squares, avg(free) AS approximate_mean, min(wide) FROM decimals GROUP BY b;

CREATE TABLE floats (id serial PRIMARY KEY, x float8, y float8, r real);
INSERT INTO floats (x, y, r) SELECT x, y, x
  FROM (VALUES (-2.5::float8), (-0.5), ('-0'), (0.1), (0.49999999999999994), (1.0049999999999999), (1.5), (2.5), (123456789012.5), (NULL)) a (x),
    (VALUES (0::float8), (0.1), (NULL)) b (y);
CREATE DYNAMIC TABLE float_arithmetic AS SELECT id, x + y AS c1, r - r * r AS c2, r * y AS c3, x / nullif(y, 0) AS c4, r / 3::real AS c5, -x AS c6,
  abs(r) AS c7, sign(x) AS c8, floor(x) AS c9, ceil(x) AS c10, ceiling(x) AS c11, trunc(x) AS c12, round(x) AS c13, sqrt(abs(x)) AS c14,
  x::bigint AS c15, r::bigint AS c16, x::real AS c17, r::float8 AS c18, x::numeric(20,2) AS c19, r::numeric(20,8) AS c20,
  x = y AS c21, r = y AS c22, x < y AS c23, x IS DISTINCT FROM y AS c24, x IN (0, 0.1) AS c25, least(x, y) AS c26, x * 1e200::float8 AS c27, r = 0.1::real AS c28
  FROM floats;

CREATE TABLE texts (id serial PRIMARY KEY, s text, t varchar(10), n int);
INSERT INTO texts (s, t, n) SELECT s, t, n
  FROM (VALUES (''), ('  Ab,c,, '), ('ÉéßxX😀,x'), (E'a\nb'), (E'10%_\\.['), ('it''s "q"'), (NULL), (chr(65533))) a (s),
    (VALUES ('', -2), ('x', 0), (',', 1), ('😀,', 3), (' A', 99), (NULL, NULL)) b (t, n);
CREATE DYNAMIC TABLE text_functions AS SELECT id, s || t AS c1, concat(s, t) AS c2, concat_ws(t, s, NULL, '', n) AS c3, length(s) AS c4, char_length(s) AS c5,
  character_length(s) AS c6, position(t IN s) AS c7, strpos(s, 'b') AS c8, starts_with(s, t) AS c9, lower(s) AS c10, upper(s) AS c11,
  substring(s FROM n) AS c12, substr(s, 2) AS c13, substring(s FROM n FOR 4) AS c14, substr(s, 6, abs(n)) AS c15, left(s, n) AS c16, right(s, n) AS c17,
  trim(s) AS c18, ltrim(s) AS c19, rtrim(s) AS c20, btrim(s, t) AS c21, ltrim(s, t) AS c22, rtrim(s, t) AS c23, reverse(s) AS c24, md5(s) AS c25,
  replace(s, t, '$1\') AS c26, repeat(t, n) AS c27, split_part(s, ',', 2) AS c28, split_part(s, ',', 3) AS c29, s::varchar(6) AS c30,
  s < t AS c31, s > 'z' AS c32, s IN ('', E'a\nb', 'it''s "q"') AS c33, s || E';\n\n-- \\u0041 */ $1 😀' AS c34, s || '\u0041 "\' AS c35, t = 'x ' AS c36,
  s LIKE '%' AS c37, s LIKE 'a_b' AS c38, s NOT LIKE '%\%\_\\.[' AS c39, s LIKE '10!%%' ESCAPE '!' AS c40, s LIKE '%X_,x' AS c41,
  s ILIKE '%aB%' AS c42, s NOT ILIKE 'é%' AS c43, s LIKE '' AS c44, s LIKE 'a' AS c45, greatest(s, t) AS c46
  FROM texts;
CREATE DYNAMIC TABLE text_aggregates AS SELECT t, min(nullif(s, '')), max(s) FROM texts GROUP BY t;
CREATE DYNAMIC TABLE text_order AS SELECT * FROM (SELECT u, row_number() OVER (ORDER BY u) AS n
  FROM (SELECT s FROM texts UNION SELECT t FROM texts) both_columns (u)) numbered WHERE n < 99;
CREATE DYNAMIC TABLE last_text AS SELECT max(u) FROM (SELECT s FROM texts UNION ALL SELECT t FROM texts) both_columns (u);

CREATE TABLE times (id serial PRIMARY KEY, d date, ts timestamp, tz timestamptz, n int);
INSERT INTO times (d, ts, tz, n) SELECT ts, ts, ts AT TIME ZONE 'UTC', n
  FROM (VALUES (timestamp '2024-01-31 23:59:59.999999'), ('2024-02-29 00:00'), ('2023-12-31 10:00:10.5'), ('1969-12-31 23:59:58.000001'),
    ('1582-10-10 01:02:03'), ('0100-03-31 12:00'), ('9000-08-15 00:00:00.001'), (NULL)) a (ts), (VALUES (-400), (30000), (NULL)) b (n);
CREATE DYNAMIC TABLE time_arithmetic AS SELECT id, d + n AS c1, n + d AS c2, d - n AS c3, d - date '2000-01-01' AS c4, d + interval '1 month' AS c5,
  ts + interval '1 year 1 month 2 days 3 seconds' AS c6, tz + interval '36 hours' AS c7, d - interval '90 minutes' AS c8, ts - interval '1 month' AS c9,
  tz - interval '1 month 1 day' AS c10, d::timestamp AS c11, d::timestamptz AS c12, ts::timestamptz AS c13, tz::timestamp AS c14, ts::date AS c15,
  tz::date AS c16, d::text AS c17, ts::text AS c18, tz::text AS c19, ts::timestamp(6) AS c20, tz::timestamptz(6) AS c21, ts AT TIME ZONE 'UTC' AS c22,
  tz AT TIME ZONE 'utc' AS c23, ts >= '2024-01-31 23:59:59.999999' AS c24, tz = '2024-02-01 00:59:59.999999+01' AS c25, d < ts AS c26,
  coalesce(tz, '1969-12-31 23:59:59.000001+00') AS c27, coalesce(d, '1582-10-10') AS c28, coalesce(ts, '0100-01-01 00:00:00.123456') AS c29
  FROM times;
CREATE DYNAMIC TABLE time_fields AS SELECT id, date_trunc('year', ts) AS c1, date_trunc('quarter', tz) AS c2, date_trunc('month', d) AS c3,
  date_trunc('week', ts) AS c4, date_trunc('day', tz) AS c5, date_trunc('hour', ts) AS c6, date_trunc('minute', tz) AS c7, date_trunc('second', ts) AS c8,
  extract(year FROM d) AS c9, extract(quarter FROM ts) AS c10, extract(month FROM tz) AS c11, extract(day FROM ts) AS c12, extract(doy FROM d) AS c13,
  extract(dow FROM ts) AS c14, extract(isodow FROM d) AS c15, extract(hour FROM tz) AS c16, extract(minute FROM ts) AS c17, extract(second FROM ts) AS c18,
  extract(epoch FROM tz) AS c19, extract(epoch FROM d)::text AS c20, date_part('hour', d) AS c21, date_part('epoch', ts) AS c22, date_part('second', tz) AS c23,
  extract(second FROM ts)::text AS c24
  FROM times;
CREATE DYNAMIC TABLE time_aggregates AS SELECT n, min(ts), max(tz), count(DISTINCT tz) FROM times GROUP BY n;

CREATE SCHEMA "Other Things";
CREATE TABLE "Other Things"."_odd`name" ("select" uuid, "a b;'c" bytea, "Ünï""$1" jsonb, list int[], span interval, "LIST" int);
INSERT INTO "Other Things"."_odd`name" VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x00ff', '{"k": [1, "é"]}', '{1,NULL}', '1 day 2 hours', 1),
  ('00000000-0000-0000-0000-00000000000f', '\x80', 'null', '{}', '-1 month', 2), ('00000000-0000-0000-0000-00000000000f', '', '1', '{}', '0', 3),
  (NULL, NULL, NULL, NULL, NULL, NULL);
CREATE DYNAMIC TABLE "Other Things"."from" AS SELECT *, "select"::text AS "t`ext", "select" > '90000000-0000-0000-0000-000000000000' AS c1,
  "a b;'c" = '\x00ff' AS c2, "a b;'c" > '\x7f' AS c3, coalesce("Ünï""$1", '{}') AS c4, list IS NULL AS c5 FROM "Other Things"."_odd`name";
CREATE DYNAMIC TABLE projected AS SELECT "a b;'c", count(*) FROM "Other Things"."from" GROUP BY 1;

-- exported
UPDATE integers SET b = -b WHERE id % 3 = 0;
DELETE FROM decimals WHERE id % 9 = 0;
UPDATE floats SET x = -x WHERE id % 4 = 0;
UPDATE texts SET s = s || t WHERE id % 11 = 0;
UPDATE times SET ts = ts + interval '1 microsecond' WHERE id % 3 = 1;
DELETE FROM "Other Things"."_odd`name" WHERE "LIST" = 3;
