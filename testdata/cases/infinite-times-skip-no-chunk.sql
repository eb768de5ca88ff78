-- A bound on a truncated time becomes one on the column, which must still let infinity through.
-- settings: chunk_rows=2 page_rows=0 memory_limit=0 work_mem=0
CREATE TABLE t (id int, at timestamp, zoned timestamptz);
INSERT INTO t SELECT n, at, at FROM generate_series(1, 12) n,
  LATERAL (SELECT (ARRAY['infinity', '-infinity', '2024-01-01 23:59:59.999999'])[1 + (n - 1) / 4]::timestamp AS at) chosen;
CREATE DYNAMIC TABLE truncated AS SELECT id FROM t WHERE date_trunc('day', at) IN ('infinity', '2024-01-01');
CREATE DYNAMIC TABLE dated AS SELECT id FROM t WHERE zoned::date <= 'infinity';
CREATE DYNAMIC TABLE earliest AS SELECT id FROM t WHERE at::date = '-infinity';
DELETE FROM t WHERE id % 2 = 0;
