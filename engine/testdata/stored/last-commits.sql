-- These follow the last checkpoint, so a killed database has them only in its log.
-- Of the ids 1 to 80, which add up to 3240, they take 240 and add 101.
DELETE FROM orders WHERE id IN (1, 2, 78, 79, 80);
INSERT INTO orders (id, customer, amount, day) VALUES (101, 1, 9, '2024-01-18');
INSERT INTO sales VALUES (41, 1, 100);
INSERT INTO hits VALUES ('/0', 41, 1, '2024-01-20');
