-- Subqueries that are correlated with the recursive term's rows, and group by or sum what could raise an error.
CREATE TABLE edges (a int, b int);
CREATE TABLE costs (n int, price int, quantity int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 4);
CREATE VIEW dearer AS SELECT n, (SELECT count(*) FROM costs q WHERE q.price * q.quantity > p.price) AS m FROM costs p;
CREATE MATERIALIZED VIEW within_budget AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n WHERE coalesce((SELECT sum(price * quantity) FROM costs WHERE costs.n = b), 0) < 100)
SELECT * FROM r;
CREATE MATERIALIZED VIEW past_distinct AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n
  WHERE NOT EXISTS (SELECT FROM (SELECT DISTINCT n, price / quantity AS each_one FROM costs) x WHERE x.n = b AND each_one > 5))
SELECT * FROM r;
CREATE MATERIALIZED VIEW past_dearer AS WITH RECURSIVE r (n) AS (
  SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n WHERE NOT EXISTS (SELECT FROM dearer x WHERE x.n = b AND x.m > 1))
SELECT * FROM r;
INSERT INTO costs VALUES (4, 60, 2), (2, 3, 3);
INSERT INTO costs VALUES (3, 30, 2), (3, 20, 2);
DELETE FROM costs WHERE price = 30;
DELETE FROM costs;
