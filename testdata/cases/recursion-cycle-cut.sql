-- Rows on a cycle must not keep each other alive once the way into the cycle is gone.
CREATE TABLE edges (a int, b int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 4), (4, 2), (4, 5);
CREATE DYNAMIC TABLE reached WITH (auto_refresh_mode = 'incremental') AS WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT b FROM r JOIN edges ON a = n) SELECT n FROM r;
DELETE FROM edges WHERE a = 1;
INSERT INTO edges VALUES (1, 3), (1, 4);
DELETE FROM edges WHERE a = 1 AND b = 3;
DELETE FROM edges WHERE a = 4 AND b = 2;
UPDATE edges SET a = 4 WHERE a = 1;
