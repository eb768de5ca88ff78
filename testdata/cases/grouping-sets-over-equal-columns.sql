-- Two columns of a subquery, view or CTE are two grouping keys, even if one expression gives both.
CREATE TABLE t (x int, y int, s varchar(9));
CREATE TABLE u (x int);
INSERT INTO t VALUES (8, 1, 'a'), (8, 2, 'b'), (NULL, 3, NULL);
INSERT INTO u VALUES (8), (9);
CREATE VIEW twice AS SELECT x AS a, x AS b FROM t;
CREATE MATERIALIZED VIEW of_columns AS SELECT a, b, grouping(a, b) AS g, count(*) FROM (SELECT x AS a, x AS b FROM t /* fence */) q GROUP BY ROLLUP (a, b);
CREATE MATERIALIZED VIEW of_constants AS SELECT a, b, grouping(a, b) AS g, count(*) FROM (SELECT 1 AS a, 1 AS b FROM t /* fence */) q GROUP BY CUBE (a, b);
CREATE MATERIALIZED VIEW of_sums AS SELECT a, b, count(*) FROM (SELECT sum(y) AS a, sum(y) AS b FROM t GROUP BY x /* fence */) q GROUP BY GROUPING SETS (a, b);
CREATE MATERIALIZED VIEW of_ranks AS SELECT a, b, count(*) FROM (SELECT rank() OVER (ORDER BY x) AS a, rank() OVER (ORDER BY x) AS b FROM t /* fence */) q GROUP BY ROLLUP (a, b);
CREATE MATERIALIZED VIEW of_view AS SELECT a, b, count(*) FROM twice GROUP BY ROLLUP (a, b);
CREATE MATERIALIZED VIEW of_cte AS WITH c (a, b) AS (SELECT x + 1, x + 1 FROM t /* fence */)
SELECT a, b, count(*) FROM c GROUP BY DISTINCT CUBE (a, b) UNION ALL SELECT a, b, count(*) FROM c GROUP BY ROLLUP (b, a);
CREATE MATERIALIZED VIEW of_using AS SELECT a, b, count(*) FROM (SELECT x AS a, t.x AS b FROM t LEFT JOIN u USING (x) /* fence */) q GROUP BY ROLLUP (a, b);
CREATE MATERIALIZED VIEW of_lateral AS SELECT x, b, count(*) FROM t, LATERAL (SELECT x AS b /* fence */) q GROUP BY ROLLUP (x, b);
CREATE MATERIALIZED VIEW of_aggregated AS SELECT a, max(b) FROM twice GROUP BY ROLLUP (a);
INSERT INTO t VALUES (9, 4, 'c');
DELETE FROM t WHERE y = 1;
DELETE FROM t;
