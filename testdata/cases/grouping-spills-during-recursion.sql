-- settings: chunk_rows=0 page_rows=2 memory_limit=1024 work_mem=0
-- A grouping that folds its rows while the recursion below it runs keeps them.
CREATE TABLE t (a int PRIMARY KEY);
CREATE DYNAMIC TABLE v AS
  WITH RECURSIVE walk (n) AS (SELECT a FROM t UNION SELECT n + 1 FROM walk WHERE n < 40)
  SELECT n % 7 AS k, min(n) FROM walk GROUP BY 1;
INSERT INTO t VALUES (5);
