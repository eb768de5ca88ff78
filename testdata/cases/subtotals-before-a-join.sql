-- Subtotals are exact. Those of facts without a match, or that cancel out later, neither overflow nor fail.
CREATE TABLE facts (k int, small int, big bigint, exact numeric, ratio float8);
CREATE TABLE dims (k int PRIMARY KEY, g text, weight numeric);
CREATE DYNAMIC TABLE sums AS
  SELECT g, count(*) AS n, sum(small) AS small, sum(big) AS big, sum(exact)::text AS exact, avg(exact)::text AS mean,
    sum(weight)::text AS weight, count(weight) AS weights, min(exact) AS least, sum(small * small) AS squares
  FROM facts JOIN dims USING (k) GROUP BY g;
CREATE DYNAMIC TABLE floats AS SELECT sum(ratio) AS ratio, count(*) AS n FROM facts JOIN dims USING (k) WHERE g = 'a';
CREATE DYNAMIC TABLE padded AS
  SELECT g, count(*) AS n, count(small) AS known, count(*) FILTER (WHERE small > 1) AS large, sum(weight) AS weight
  FROM dims LEFT JOIN facts USING (k) GROUP BY g;
INSERT INTO dims VALUES (1, 'a', 1.50), (2, 'a', NULL), (3, 'b', 2), (4, 'c', 0.125);
INSERT INTO facts VALUES (1, 1, 9223372036854775807, 1.0, 0.5), (1, 2, 9223372036854775807, 2.250, 0.25), (2, NULL, -1, NULL, NULL),
  (3, 3, 0, 7, 'NaN'), (NULL, 1, 1, 1, 1);
INSERT INTO facts VALUES (9, 2147483647, 1, 9e131071, 1.7e308), (9, 2147483647, 1, 9e131071, 1.7e308);
UPDATE dims SET g = 'b' WHERE k = 1;
DELETE FROM facts WHERE exact = 2.25;
INSERT INTO facts VALUES (1, 0, 0, 0, 'Infinity'), (2, 0, 0, 0, '-Infinity');
UPDATE dims SET g = 'a' WHERE k = 1;
DELETE FROM facts WHERE ratio = 'Infinity';
DELETE FROM facts WHERE k = 9;
INSERT INTO dims VALUES (9, 'a', 1);
DELETE FROM facts;
