-- The database in format-N: every type, operator and kind of stored record.
CREATE SCHEMA other;
CREATE TABLE other.types (b bool, s smallint, i int, l bigint, r real, d float8, f numeric(9,3), n numeric, t text, v varchar(5),
  y bytea, day date, ts timestamp, tz timestamptz, iv interval, u uuid, j jsonb, a text[]);
INSERT INTO other.types VALUES (true, -2, 3, 4, 0.5, 'NaN', 1.25, 0.1, 'é', 'v', '\x00ff', '2024-02-29', '2024-01-02 03:04:05.000006',
  '2024-01-02 00:00+01', '1 month 2 days 3 seconds', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1, null]}', '{x,NULL}');
INSERT INTO other.types (i) SELECT generate_series(1, 20);

CREATE TABLE customers (id int PRIMARY KEY, region text, gone int);
INSERT INTO customers SELECT g, (ARRAY['south', 'north'])[1 + g % 2] FROM generate_series(0, 6) g;
ALTER TABLE customers DROP COLUMN gone;
ALTER TABLE customers ADD COLUMN boss int DEFAULT 0;
UPDATE customers SET boss = id / 2 WHERE id > 1;

CREATE TABLE orders (id serial PRIMARY KEY, customer int, amount numeric(8,2) CHECK (amount >= 0), day date, note text DEFAULT 'none')
  WITH (change_retention = '1 day');
INSERT INTO orders (customer, amount, day) SELECT nullif(g % 9, 8), g * 37 % 50, date '2024-01-01' + g % 25 FROM generate_series(1, 80) g;
CREATE INDEX ON orders (note, day);
CREATE TABLE events (n int, at timestamptz) WITH (append_only = true, event_time = 'at', retention = '10 days');
CREATE VIEW large AS SELECT id, customer, amount FROM orders WHERE amount > 10;

CREATE DYNAMIC TABLE typed AS SELECT b, s, r, d, f, n, t, y, day, tz, iv, u, j, a, count(*) FROM other.types
  GROUP BY b, s, r, d, f, n, t, y, day, tz, iv, u, j, a;
CREATE DYNAMIC TABLE filtered AS SELECT id, amount * 2 AS doubled FROM large UNION ALL VALUES (0, 0);
CREATE DYNAMIC TABLE grouped AS SELECT customer, count(*) AS n, sum(amount) AS total, avg(amount::float8), stddev(amount), min(amount),
  max(note), count(DISTINCT day) AS days, bool_or(amount > 40), array_agg(id ORDER BY id), string_agg(note, ',' ORDER BY id), max_by(id, id)
  FROM orders GROUP BY customer;
CREATE DYNAMIC TABLE rolled AS SELECT customer, note, sum(amount) FROM orders GROUP BY ROLLUP (customer, note);
CREATE DYNAMIC TABLE joined AS SELECT region, o.id FROM orders o JOIN customers c ON c.id = customer;
CREATE DYNAMIC TABLE outer_joined AS SELECT c.id AS customer, o.id FROM orders o FULL JOIN customers c ON c.id + 1 = customer % 5;
CREATE DYNAMIC TABLE ranged AS SELECT c.id AS customer, o.id FROM orders o JOIN customers c ON o.id BETWEEN c.id * 10 AND c.id * 10 + 3;
CREATE DYNAMIC TABLE subqueries AS SELECT id, (SELECT max(amount) FROM orders WHERE customer = c.id) FROM customers c
  WHERE EXISTS (SELECT FROM large WHERE customer = c.id) AND id NOT IN (SELECT id FROM orders WHERE amount > 45);
CREATE DYNAMIC TABLE sets AS (SELECT DISTINCT customer FROM orders EXCEPT SELECT id FROM customers) UNION (SELECT boss FROM customers INTERSECT ALL SELECT id FROM large);
CREATE DYNAMIC TABLE top AS SELECT DISTINCT ON (customer) customer, id FROM (SELECT * FROM orders ORDER BY amount, id LIMIT 30) o ORDER BY customer, id;
CREATE DYNAMIC TABLE windows AS SELECT id, sum(amount) OVER w, lag(amount) OVER w, rank() OVER (ORDER BY day) FROM orders WINDOW w AS (PARTITION BY customer ORDER BY id);
CREATE DYNAMIC TABLE recursive AS WITH RECURSIVE r AS (SELECT id, boss FROM customers UNION SELECT r.id, c.boss FROM r JOIN customers c ON c.id = r.boss) TABLE r;
CREATE DYNAMIC TABLE unnested AS SELECT customer, unnest(array_agg) AS id FROM grouped;
CREATE DYNAMIC TABLE recent AS SELECT id FROM orders WHERE day > current_date - 7;
CREATE DYNAMIC TABLE priced AS SELECT o.id, customer, region FROM orders o LEFT JOIN customers FOR SYSTEM_TIME AS OF PROCTIME() c ON c.id = customer;
CREATE DYNAMIC TABLE remembered AS SELECT count(*), sum(n), max(n) FROM events;
CREATE DYNAMIC TABLE rerun WITH (auto_refresh_mode = 'full') AS SELECT region, count(*) FROM joined GROUP BY region;
CREATE DYNAMIC TABLE lagging WITH (freshness = '1 hour') AS SELECT day, sum(amount) FROM orders GROUP BY day;
CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT sum(total) FROM grouped;
INSERT INTO events SELECT g, date '2023-12-11' + g FROM generate_series(1, 40) g;
DELETE FROM orders WHERE id BETWEEN 17 AND 30;
INSERT INTO orders (id, customer, amount, day) SELECT g, g % 4, g, '2024-01-15' FROM generate_series(17, 30) g;
REFRESH TABLE paused;
CHECKPOINT;

-- These stay in the log. Of the ids 1 to 80, which add up to 3240, they take 240 and add 101.
DELETE FROM orders WHERE id IN (1, 2, 78, 79, 80);
INSERT INTO orders (id, customer, amount, day) VALUES (101, 1, 9, '2024-01-18');
