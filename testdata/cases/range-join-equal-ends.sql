-- A join on inequalities alone treats a value equal to either end rightly, whichever side changes.
CREATE TABLE bands (lo int, hi int);
CREATE TABLE readings (v int);
INSERT INTO bands VALUES (1, 3), (3, 5), (NULL, 4);
INSERT INTO readings VALUES (1), (3), (NULL);
CREATE MATERIALIZED VIEW closed AS SELECT * FROM readings JOIN bands ON v BETWEEN lo AND hi;
CREATE MATERIALIZED VIEW strict AS SELECT * FROM readings LEFT JOIN bands ON v > lo AND v < hi;
CREATE MATERIALIZED VIEW below AS SELECT * FROM bands LEFT JOIN readings ON v <= hi;
INSERT INTO readings VALUES (3), (5), (4);
INSERT INTO bands VALUES (5, 5), (0, 1);
DELETE FROM readings WHERE v = 3;
UPDATE bands SET hi = 4 WHERE lo = 3;
DELETE FROM bands WHERE hi <= 3;
