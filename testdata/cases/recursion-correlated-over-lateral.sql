-- Subqueries that are correlated with the recursive term's rows, over views that have correlations of their own.
CREATE TABLE edges (a int, b int);
CREATE TABLE blocked (n int, level int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 4);
CREATE VIEW outer_lateral AS SELECT n, m FROM blocked p LEFT JOIN LATERAL (SELECT DISTINCT p.level AS m FROM blocked) q ON true;
CREATE VIEW inner_lateral AS SELECT n, m FROM blocked p, LATERAL (SELECT DISTINCT p.level AS m FROM blocked) q;
CREATE VIEW counted AS SELECT n, (SELECT count(*) FROM blocked q WHERE q.level < p.level) AS m FROM blocked p;
CREATE MATERIALIZED VIEW past_outer AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n WHERE NOT EXISTS (SELECT FROM outer_lateral x WHERE x.n = b + 1))
SELECT * FROM r;
CREATE MATERIALIZED VIEW past_inner AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n WHERE NOT EXISTS (SELECT FROM inner_lateral x WHERE x.n = b AND x.m > 0))
SELECT * FROM r;
CREATE MATERIALIZED VIEW past_counted AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n WHERE NOT EXISTS (SELECT FROM counted x WHERE x.n = b AND x.m = 0))
SELECT * FROM r;
INSERT INTO blocked VALUES (4, 1);
INSERT INTO blocked VALUES (3, 0), (2, NULL);
DELETE FROM blocked WHERE n = 2;
DELETE FROM blocked;
