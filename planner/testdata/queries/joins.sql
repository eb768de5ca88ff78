SELECT a.id, b.id FROM a, b WHERE a.k = b.k AND 10 / b.y > 1; -- as: SELECT a.id, b.id FROM a, b WHERE a.k = b.k AND 10 / nullif(b.y, 0) > 1
SELECT a.id, b.id FROM a JOIN b ON a.x <> 0 AND 10 / a.x = b.k;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.x <> 0 AND 10 / a.x = b.k; -- as: SELECT a.id, b.id FROM a LEFT JOIN b ON 10 / nullif(a.x, 0) = b.k
SELECT a.id, q FROM a JOIN (SELECT k, 10 / y AS q FROM b) t USING (k);
SELECT * FROM (SELECT 10 / x AS q, x FROM a) t WHERE x <> 0 AND q > 1;
SELECT * FROM (SELECT x FROM a GROUP BY x HAVING count(*) > 1) t WHERE 10 / x > 1; -- as: SELECT x FROM a GROUP BY x HAVING count(*) > 1 AND 10 / nullif(x, 0) > 1
SELECT a.id, b.id, c.f FROM a, b, c WHERE a.k = b.k AND b.k = c.k AND c.k IN (1, 4);
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND b.k = 2;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND a.k = 2;
SELECT a.id, b.id FROM a LEFT JOIN (SELECT * FROM b WHERE k = 2) b ON a.k = b.k;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k WHERE b.id IS NULL OR y > 5;
SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k WHERE y >= 0;
SELECT a.id, b.id FROM a FULL JOIN b ON a.id = b.id;
SELECT a.id, one FROM a LEFT JOIN (SELECT k, 1 AS one FROM b) t USING (k) WHERE one IS NULL;
SELECT a.id, c.f FROM a LEFT JOIN b ON a.k = b.k JOIN c ON c.k = b.k;
SELECT a.id FROM a LEFT JOIN b ON a.k = b.u;
SELECT a.id FROM a LEFT JOIN b ON a.k IS NOT DISTINCT FROM b.u;
SELECT DISTINCT u FROM b;
SELECT DISTINCT y FROM b WHERE u IS NOT DISTINCT FROM NULL;
SELECT DISTINCT a.id FROM a JOIN b ON a.k = b.k;
SELECT a.id, b.id FROM a, b WHERE a.k = b.k AND x > 0 AND y > 5 OR a.k = b.k AND x < 0 AND y IS NULL;
SELECT a.id, c.f FROM a JOIN c ON a.s = c.v AND a.x > c.f;
SELECT a.id, b.id FROM a JOIN b ON a.x = b.y;
SELECT a.id, b.id FROM a JOIN b ON a.x + 1 < b.y;
SELECT * FROM (SELECT k, x FROM a UNION ALL SELECT k, u FROM b) t WHERE k = 2 AND x IS NULL;
SELECT a.id FROM a JOIN b ON a.k = b.k WHERE b.id IN (SELECT k FROM c) AND NOT EXISTS (SELECT FROM c WHERE c.v = a.s AND NOT flag);
SELECT count(*) FILTER (WHERE op = 1), count(*) FILTER (WHERE op = 2), count(*) FILTER (WHERE op = 3), count(*) FILTER (WHERE op = 4) FROM (SELECT 1 AS op FROM c WHERE d >= timestamptz '2024-01-03' + (now() - now()) UNION ALL SELECT 2 FROM c WHERE d > timestamptz '2024-01-03' + (now() - now()) UNION ALL SELECT 3 FROM c WHERE timestamptz '2024-01-03' + (now() - now()) > d UNION ALL SELECT 4 FROM c WHERE d <= timestamptz '2024-01-03' + (now() - now())) t;
SELECT d FROM c WHERE d >= timestamp '2024-01-01 00:00:00.000001' + (now() - now()) AND d < timestamp '2024-02-01 00:00:00.000001' + (now() - now());
