# What a write makes of a value.
CREATE TABLE v (
  id int AUTO_INCREMENT PRIMARY KEY, n int, price decimal(6,2), ratio float, word varchar(5), code char(3), tiny tinytext,
  raw varbinary(3), pad binary(3), d date, dt datetime, ts timestamp(2) NULL, t time, y year,
  size enum('0', '1', 'Big'), tags set('x', 'y', 'z'), UNIQUE (word)
);
INSERT INTO v (n, price, ratio, word, code) VALUES (2.5, 1.005, 0.1, 12.50, 'a    '), (2.5e0, '1.005', '1e-3', 1e3, 7), ('2.5', 1 / 3, 16777217, 0x41, '   '), (' 7 ', 1.005e0, TRUE, 'ab     ', ''), (0x10, '1e2', NULL, DATE '2024-01-02' IS NULL, NULL);
INSERT INTO v (raw, pad, tiny) VALUES ('a\\b', 'a', x'C3A9'), (12, 0x00, 1.0), ('é', '', DATE '2024-01-02');
INSERT INTO v (d, dt, ts) VALUES ('24-1-2', '24-1-2 3:4:5.9', '2024-01-02 03:04:05.678'), (240102, 20240102030405, '20240102'), ('2024-01-02 23:59:59', DATE '1000-01-01', 991231235959);
INSERT INTO v (t, y) VALUES (1112, 0), ('1 02', '0'), ('-1:2', 69), ('12:00:00.9', '70'), (TIMESTAMP '2024-01-02 03:04:05', '0000'), ('838:59:59', 2155);
INSERT INTO v (size, tags) VALUES (1, 5), ('1', 'Z,x,z'), ('big ', ''), ('3', '6'), (NULL, 0);
SELECT * FROM v ORDER BY id;
UPDATE v SET n = 1.7, price = n, dt = '2024-01-02 03:04:05', d = dt, ts = d, word = id, tags = CONCAT(tags, '') WHERE id > 17;
UPDATE v SET raw = 'xyz', size = 'BIG', tags = tags | 2 WHERE size = 1;
INSERT INTO v (n, word, code, size) SELECT word, CONCAT('w', id), size + 0, size FROM v WHERE id > 17 ORDER BY id;
SELECT * FROM v WHERE id > 17 ORDER BY word;
SELECT size, COUNT(*) FROM v GROUP BY size;
SELECT tags FROM v WHERE tags IS NOT NULL ORDER BY tags DESC;

INSERT INTO v (n) VALUES ('12x') /* fails */;
INSERT INTO v (n) VALUES ('') /* fails */;
INSERT INTO v (n) VALUES (1 / 0) /* fails */;
INSERT INTO v (n) VALUES (CAST('x' AS SIGNED)) /* fails */;
UPDATE v SET n = word + 1 /* fails */;
INSERT INTO v (word) VALUES ('AB') /* fails */;
INSERT INTO v (tiny) VALUES (REPEAT('é', 128)) /* fails */;
INSERT INTO v (raw) VALUES ('abcd') /* fails */;
INSERT INTO v (pad) VALUES ('abcd') /* fails */;
INSERT INTO v (d) VALUES ('01/02/2024') /* fails */;
INSERT INTO v (d) VALUES ('2024-02-30') /* fails */;
INSERT INTO v (d) VALUES ('Jan 2 2024') /* fails */;
INSERT INTO v (dt) VALUES ('2024-01-02 03:04:05+02') /* fails */;
INSERT INTO v (d) VALUES (STR_TO_DATE('x', '%Y-%m-%d')) /* fails */;
INSERT INTO v (ts) VALUES ('1969-12-31') /* fails */;
INSERT INTO v (t) VALUES ('839:00:00') /* fails */;
INSERT INTO v (t) VALUES ('1 day') /* fails */;
INSERT INTO v (t) VALUES (170) /* fails */;
INSERT INTO v (y) VALUES (1900) /* fails */;
INSERT INTO v (size) VALUES (4) /* fails */;
INSERT INTO v (tags) VALUES ('x,w') /* fails */;

# AUTO_INCREMENT.
CREATE TABLE ids (id int AUTO_INCREMENT PRIMARY KEY, state enum('a', 'b') NOT NULL) AUTO_INCREMENT = 50;
INSERT INTO ids (id) VALUES (0), ('0'), (NULL);
SET sql_mode = 'STRICT_TRANS_TABLES,NO_AUTO_VALUE_ON_ZERO'; INSERT INTO ids (id) VALUES (0);
SET sql_mode = DEFAULT;
SELECT * FROM ids ORDER BY id;
TRUNCATE ids;
INSERT INTO ids (id) VALUES (0);
SELECT * FROM ids;

# A change of case is a change.
CREATE TABLE edits (word varchar(5) PRIMARY KEY, changed datetime DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP);
INSERT INTO edits (word) VALUES ('a'), ('b');
UPDATE edits SET word = IF(word = 'A', 'A', word);
SELECT word, changed > '2002-01-01' FROM edits ORDER BY word;

# Collations are inherited.
CREATE TABLE exact (a varchar(3), b varchar(3) CHARACTER SET utf8mb4, c varchar(3) COLLATE utf8mb4_unicode_ci) COLLATE = utf8mb4_bin;
ALTER TABLE exact ADD COLUMN d text, ADD COLUMN e enum('x', 'X');
CREATE TABLE marked (a varchar(3) BINARY, b varchar(3)) DEFAULT CHARSET = latin1;
INSERT INTO exact VALUES ('a', 'a', 'ß', 'a', 'X');
INSERT INTO marked VALUES ('a', 'ü');
SELECT a = 'A', b = 'A', c = 'SS', d = 'A', e = 'x', e + 0 FROM exact;
SELECT a = 'A', b = 'Y', LENGTH(b) FROM marked;
CREATE TABLE copied AS SELECT a, b, e, 'x' AS literal FROM exact;
SELECT a = 'A', b = 'A', e + 0, literal = 'X' FROM copied;

# Results that may be one of several values.
SELECT 'A' UNION SELECT 'a';
SELECT * FROM (SELECT 1 AS x UNION ALL SELECT 2.50 UNION ALL SELECT NULL) u ORDER BY x;
SELECT * FROM (SELECT 10 AS x UNION ALL SELECT '9') u ORDER BY x;
SELECT size FROM v UNION SELECT 'alpha' ORDER BY 1;
SELECT d FROM v UNION SELECT dt FROM v ORDER BY 1;
SELECT id, LAG(price, 1) OVER (ORDER BY id), AVG(n) OVER (ORDER BY id), MIN(size) OVER (ORDER BY id DESC) FROM v ORDER BY id LIMIT 20;
SELECT id, COUNT(*) OVER (ORDER BY price RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) FROM v ORDER BY id LIMIT 9;
SELECT id, -id AS down FROM v ORDER BY down * 2 LIMIT 22 OFFSET 9;
SELECT n AS k, code, SUM(price), AVG(n / 3) FROM v WHERE id < 6 GROUP BY k, 2 WITH ROLLUP;
SELECT price * 2, SUM(id / 3), COUNT(*) FROM v GROUP BY price * 2 HAVING COUNT(*) > 0;
WITH RECURSIVE grow (n, amount, day) AS (SELECT 1, CAST(1 AS DECIMAL(9,2)), DATE '2024-01-30' UNION ALL SELECT n + 1, amount * 1.005, day + INTERVAL 1 DAY FROM grow WHERE n < 4) SELECT * FROM grow ORDER BY n;

# A definition, or another transaction, commits.
BEGIN; INSERT INTO edits (word) VALUES ('c'); CREATE TABLE later (n int); ROLLBACK;
BEGIN; INSERT INTO edits (word) VALUES ('d'); BEGIN; INSERT INTO edits (word) VALUES ('e'); ROLLBACK;
SELECT word FROM edits ORDER BY word;

# An expression over a key.
SELECT FLOOR(price / 10) * 10, COUNT(*) FROM v GROUP BY FLOOR(price / 10);

# A row that conflicts leaves its id to the next.
CREATE TABLE once (id int AUTO_INCREMENT PRIMARY KEY, k int UNIQUE, n int);
INSERT IGNORE INTO once (k) VALUES (1), (1), (2);
INSERT INTO once (k) VALUES (1), (3), (2), (4) ON DUPLICATE KEY UPDATE n = 1;
REPLACE INTO once (k) VALUES (3), (5);
SELECT *, PERCENT_RANK() OVER (ORDER BY n), CUME_DIST() OVER (ORDER BY id) FROM once ORDER BY id;

# The columns of a join with USING.
SELECT * FROM (SELECT 1 a, 2 b) x RIGHT JOIN (SELECT 3 c, 1 a) y USING (a);
SELECT * FROM (SELECT 1 a, 2 b) x JOIN (SELECT 3 c, 2 b, 1 a) y USING (b, a);
