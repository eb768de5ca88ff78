-- The hint separates a from c, which a join that cannot move has already put together.
CREATE TABLE t (k int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 2), (2, 1), (3, NULL);
CREATE MATERIALIZED VIEW chained AS SELECT /*+HINT Leading((a (d c))) */ a.k, c.v
FROM t a LEFT JOIN t b ON coalesce(a.k, 1) = b.k
LEFT JOIN t c ON coalesce(b.k, 1) = c.k AND '2020-01-01 00:00:00+00'::timestamptz + '1 hour'::interval < now()
JOIN t d ON c.v = d.k;
CREATE MATERIALIZED VIEW full_joined AS SELECT /*+HINT Leading((a (d c))) */ a.k, c.v FROM t a FULL JOIN t c ON a.v = c.k JOIN t d ON c.v = d.k;
DELETE FROM t WHERE k = 2;
