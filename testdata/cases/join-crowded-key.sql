-- A key with more rows than fit in memory is joined a block at a time, in every kind of join.
-- settings: chunk_rows=4 page_rows=4 memory_limit=0 work_mem=256
CREATE TABLE l (k int, v int);
CREATE TABLE r (k int, w int);
INSERT INTO l SELECT CASE WHEN i % 7 = 0 THEN NULL WHEN i % 2 = 0 THEN 5 ELSE i % 12 END, i FROM generate_series(1, 60) i;
INSERT INTO r SELECT CASE WHEN i % 4 = 0 THEN NULL WHEN i % 3 > 0 THEN 5 WHEN i % 2 = 0 THEN 11 ELSE i % 10 END, i * 13 % 50 FROM generate_series(1, 240) i;
CREATE DYNAMIC TABLE inner_pairs AS SELECT l.k, v, w FROM l JOIN r ON l.k = r.k;
CREATE DYNAMIC TABLE left_pairs AS SELECT l.k, v, w FROM l LEFT JOIN r ON l.k = r.k AND v = w + 0 * v;
CREATE DYNAMIC TABLE full_pairs AS SELECT l.k, v, w FROM l FULL JOIN r ON l.k = r.k AND v + w > 100;
CREATE DYNAMIC TABLE with_nulls AS SELECT l.k, count(w) FROM l LEFT JOIN r ON l.k IS NOT DISTINCT FROM r.k GROUP BY 1;
CREATE DYNAMIC TABLE semi AS SELECT * FROM l WHERE EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND v + w = 60);
CREATE DYNAMIC TABLE anti AS SELECT * FROM l WHERE NOT EXISTS (SELECT 1 FROM r WHERE r.k = l.k);
CREATE DYNAMIC TABLE marked AS SELECT v, EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND v + w = 60) FROM l;
CREATE DYNAMIC TABLE keyless AS SELECT v, count(w) FROM l LEFT JOIN r ON v + w = 100 GROUP BY v;
CREATE DYNAMIC TABLE ranged AS SELECT v, count(w) FROM l LEFT JOIN r ON w > v GROUP BY v;
DELETE FROM r WHERE w < 10;
UPDATE l SET k = 5 WHERE v > 50;
