-- Where a result has a table's key, that table's deleted rows leave it by key alone.
-- They may have had no result row, come back under the same key, or lose their match at once.
CREATE TABLE items (id int PRIMARY KEY, product int, amount int, note text);
CREATE TABLE products (id int PRIMARY KEY, name text);
INSERT INTO products VALUES (1, 'tea'), (2, 'jam'), (3, NULL);
INSERT INTO items VALUES (1, 1, 5, 'a'), (2, 1, 0, 'b'), (3, 2, 7, 'c'), (4, 9, 1, 'd'), (5, NULL, 2, 'e'), (6, 3, 3, 'f');
CREATE MATERIALIZED VIEW padded AS SELECT i.id, i.amount, p.name FROM items i LEFT JOIN products p ON p.id = i.product;
CREATE MATERIALIZED VIEW matched AS SELECT p.name, i.id, 10 / i.amount AS share FROM products p JOIN items i ON p.id = i.product WHERE i.amount > 0;
CREATE MATERIALIZED VIEW orphans AS SELECT id FROM items i WHERE NOT EXISTS (SELECT FROM products p WHERE p.id = i.product);
CREATE MATERIALIZED VIEW unsold AS SELECT id, name FROM products p WHERE NOT EXISTS (SELECT FROM items i WHERE p.id = i.product);
CREATE MATERIALIZED VIEW parents AS SELECT a.id, b.amount FROM items a LEFT JOIN items b ON b.id = a.product;
DELETE FROM items WHERE id IN (2, 4);
UPDATE items SET product = 2 WHERE id IN (1, 5);
BEGIN;
DELETE FROM items WHERE id = 3;
DELETE FROM products WHERE id = 2;
INSERT INTO items VALUES (3, 1, 4, 'again');
COMMIT;
BEGIN;
UPDATE items SET note = 'unread' WHERE id = 6;
DELETE FROM items WHERE id = 1;
UPDATE products SET name = 'oil' WHERE id = 3;
COMMIT;
UPDATE items SET id = id + 10;
TRUNCATE items;
