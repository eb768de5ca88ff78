-- Intervals of every length, at the ends of their types, inverted and with NULL ends.
CREATE TABLE spans (lo bigint, hi bigint, flo float8, fhi float8, slo text, shi text, nlo numeric, nhi numeric);
CREATE TABLE points (x bigint, f float8, s text, n numeric);
INSERT INTO spans SELECT i, i + i * i, -i, i / 4.0, 'prefix-' || i, 'prefix-' || i * 7, i / 3.0, i FROM generate_series(-10, 30) i;
INSERT INTO points SELECT i * 3, i / 2.0, 'prefix-' || i, i / 2.0 FROM generate_series(-10, 30) i;
CREATE MATERIALIZED VIEW integers AS SELECT x, lo, hi FROM points LEFT JOIN spans ON x BETWEEN lo AND hi;
CREATE MATERIALIZED VIEW floats AS SELECT flo, fhi, f FROM spans LEFT JOIN points ON f > flo AND fhi >= f;
CREATE MATERIALIZED VIEW texts AS SELECT slo FROM spans WHERE NOT EXISTS (SELECT FROM points WHERE s BETWEEN slo AND shi);
CREATE MATERIALIZED VIEW numerics AS SELECT n, nhi FROM points JOIN spans ON n BETWEEN nlo AND nhi;
CREATE MATERIALIZED VIEW overlapping AS SELECT a.lo, b.hi FROM spans a JOIN spans b ON a.lo <= b.hi AND b.lo < a.hi;
INSERT INTO spans VALUES (-9223372036854775808, 9223372036854775807, '-Infinity', 'NaN', '', 'z', -1e30, 1e30), (9, 3, 1, -1, 'z', 'a', 2, 1),
  (NULL, 5, -0.5, NULL, NULL, 'q', NULL, NULL), (9223372036854775807, 9223372036854775807, -1, '-0', 'a', 'a', 1.000000000000000000001, 1.000000000000000000003);
INSERT INTO points VALUES (-9223372036854775808, 'NaN', '', -1e30), (9223372036854775807, 0, 'a', 1.000000000000000000002), (NULL, NULL, NULL, NULL);
UPDATE points SET x = x + 1, f = -f, s = s || '1', n = n * 2 WHERE x % 2 = 0 AND x > -100;
DELETE FROM spans WHERE lo % 5 = 0;
DELETE FROM points WHERE x > 40 OR x < -100;
