-- A small partition is evaluated under any memory limit, though it cannot spill.
-- settings: chunk_rows=0 page_rows=0 memory_limit=1024 work_mem=0
CREATE TABLE t (k int);
INSERT INTO t SELECT i FROM generate_series(1, 500) i;
CREATE DYNAMIC TABLE shares WITH (auto_refresh_mode = 'incremental') AS SELECT k, count(*) OVER () AS n FROM t;
DELETE FROM t WHERE k = 7;
