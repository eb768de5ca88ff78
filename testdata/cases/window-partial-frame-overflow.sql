-- Every whole frame's sum fits, but a part of one does not: rows 2 and 3 without row 1, say.
-- settings: chunk_rows=2 page_rows=2 memory_limit=0 work_mem=256
CREATE TABLE t (id int PRIMARY KEY, n numeric);
INSERT INTO t SELECT i, CASE WHEN i % 3 = 1 THEN -9e37 ELSE 9e37 END FROM generate_series(1, 60) i;
CREATE MATERIALIZED VIEW v AS SELECT id, sum(n) OVER (ORDER BY id ROWS 2 PRECEDING) AS total FROM t;
UPDATE t SET n = n - 1 WHERE id = 10;
UPDATE t SET n = n - 1 WHERE id = 20;
UPDATE t SET n = n - 1 WHERE id = 30;
