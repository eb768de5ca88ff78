-- A subquery over UNION ALL that is correlated with the recursive term's rows.
CREATE TABLE edges (a int, b int);
CREATE TABLE blocked (n int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 4);
CREATE MATERIALIZED VIEW reached AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n
  WHERE NOT EXISTS (SELECT FROM (SELECT n FROM blocked UNION ALL SELECT -n FROM blocked) x WHERE x.n = b))
SELECT * FROM r;
INSERT INTO blocked VALUES (-3);
DELETE FROM blocked;
