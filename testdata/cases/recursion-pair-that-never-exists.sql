-- A new edge divides by zero only with a row that the same statement makes unreachable.
CREATE TABLE edges (a int, b int, share int);
INSERT INTO edges VALUES (1, 2, 2), (2, 3, 5), (1, 4, 4);
CREATE DYNAMIC TABLE flow WITH (auto_refresh_mode = 'incremental') AS WITH RECURSIVE r(n, amount) AS (SELECT 1, 100 UNION ALL SELECT b, amount / share FROM r JOIN edges ON a = n) SELECT n, amount FROM r;
UPDATE edges SET b = CASE a WHEN 1 THEN 9 ELSE b END, share = CASE a WHEN 2 THEN 0 ELSE share END WHERE b < 4;
UPDATE edges SET share = 10 WHERE a = 2;
UPDATE edges SET b = 2 WHERE b = 9;
