# AUTO_INCREMENT.
INSERT INTO orders () VALUES ();
INSERT INTO orders SET id = 20, qty = 1;
INSERT INTO orders (qty) VALUES (2), (3);
SELECT * FROM orders ORDER BY id;

# Conflicts on either unique key.
INSERT INTO `Customers` (id, email, name) VALUES (10, 'new@example.com', 'by id'), (50, 'bo@example.com', 'by email'), (51, 'ed@example.com', 'fresh')
  ON DUPLICATE KEY UPDATE name = VALUES(name), active = active + 1, country = LEFT(name, 2);
INSERT IGNORE INTO `Customers` (id, email) VALUES (10, 'x@example.com'), (60, 'cy@example.com'), (61, 'fi@example.com');
SELECT * FROM `Customers` ORDER BY id;
REPLACE INTO `Customers` (id, email) VALUES (12, 'di@example.com'), (70, 'gus@example.com');
SELECT * FROM `Customers` ORDER BY id;

# One statement that meets a key twice.
CREATE TABLE hits (page varchar(9) PRIMARY KEY, n int);
INSERT INTO hits VALUES ('a', 1), ('b', 1), ('a', 5) ON DUPLICATE KEY UPDATE n = n + VALUES(n);
REPLACE INTO hits VALUES ('c', 1), ('c', 2);
SELECT * FROM hits ORDER BY page;

# Each assignment sees those before it.
UPDATE orders SET qty = qty + 1, weight = qty WHERE id < 3;
UPDATE orders o JOIN `Customers` c ON c.id = o.customer SET o.state = 'sent' WHERE c.active = 2;
DELETE o FROM orders o JOIN `Customers` c ON c.id = o.customer WHERE c.email LIKE 'bo%';
DELETE FROM orders WHERE NOT qty - 2;
SELECT * FROM orders ORDER BY id;

# Values outside their types.
INSERT INTO orders (state) VALUES ('lost') /* fails */;
INSERT INTO orders (customer) VALUES (-1) /* fails */;
INSERT INTO orders (price) VALUES (-1) /* fails */;
UPDATE `Customers` SET active = 128 /* fails */;
UPDATE `Customers` SET country = 'long' /* fails */;
UPDATE `Customers` SET email = 'same' /* fails */;

# Definitions.
ALTER TABLE hits ADD COLUMN seen mediumint DEFAULT 7, RENAME COLUMN n TO total;
CREATE INDEX by_place ON hits (total);
DROP INDEX by_place ON hits;
ALTER TABLE `Customers` DROP INDEX email;
INSERT INTO `Customers` (id, email) VALUES (90, 'gus@example.com');
RENAME TABLE hits TO visits;
CREATE VIEW halves AS SELECT page, total / 2 AS half, seen FROM visits;
CREATE TABLE copied AS SELECT * FROM halves;
TRUNCATE TABLE visits;
SELECT * FROM copied UNION ALL SELECT * FROM halves ORDER BY page;
