-- The tables that every file in queries/ starts with. They have NULLs, repeats, zeros and keys without a match.
CREATE TABLE a (id int PRIMARY KEY, k int, x int, s text);
INSERT INTO a VALUES (1, 1, 10, 'p'), (2, 1, 0, 'q'), (3, 2, NULL, 'p'), (4, NULL, 5, NULL), (5, 4, 5, 'r'), (6, 2, -5, 'q');
CREATE TABLE b (id bigint PRIMARY KEY, k int, y numeric(6,2), u int UNIQUE);
INSERT INTO b VALUES (1, 1, 10, 1), (2, 2, 5, NULL), (3, 2, NULL, NULL), (4, NULL, 2.5, 4), (7, 3, 0, 5), (8, 3, 0, 6);
CREATE TABLE c (k smallint, f float8, d date, v varchar(5), flag bool);
INSERT INTO c VALUES (1, 0.5, '2024-01-01', 'p', true), (1, 0.5, '2024-01-01', 'p', true), (2, -2, '2024-01-03', 'z', false), (NULL, NULL, NULL, NULL, NULL), (4, 8, '2024-02-01', 'q', true);
CREATE TABLE nothing (k int, x int);
CREATE TABLE edges (source int, target int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 1), (4, 5), (5, NULL);
CREATE VIEW totals AS SELECT k, sum(x) AS total, count(*) AS n FROM a GROUP BY k;
