-- Every type, operator and kind of stored record.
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

CREATE DYNAMIC TABLE floats AS SELECT customer, sum(amount::float8) AS f, var_pop(amount::float8) AS v, sum(day - timestamp '2024-01-01') AS span,
  sum(amount::numeric / 3) AS thirds, sum(id) FILTER (WHERE amount > 20) AS some, min(note || id) AS first_note, max(amount::float8) AS most,
  percentile_cont(0.5) WITHIN GROUP (ORDER BY id), min_by(note, id), string_agg(DISTINCT note, '/')
  FROM orders GROUP BY customer;
CREATE DYNAMIC TABLE frames AS SELECT id, lead(id, 2, 0) OVER (ORDER BY id DESC NULLS FIRST) AS ahead, ntile(3) OVER w AS tile,
  row_number() OVER w AS position, dense_rank() OVER w AS dense, percent_rank() OVER w AS percent, cume_dist() OVER w AS cumulative,
  first_value(id) OVER w AS first, last_value(id) OVER w AS last, nth_value(id, 2) OVER w AS second,
  sum(id) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) AS nearby,
  count(*) OVER (ORDER BY day RANGE BETWEEN '2 days' PRECEDING AND CURRENT ROW EXCLUDE TIES) AS lately,
  max(id) OVER (ORDER BY day GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP) AS later
  FROM orders WINDOW w AS (PARTITION BY customer ORDER BY id);
CREATE DYNAMIC TABLE ranked AS SELECT * FROM (SELECT id, rank() OVER (PARTITION BY customer ORDER BY day DESC) AS r FROM orders) q WHERE r <= 2
  UNION ALL SELECT * FROM (SELECT id, dense_rank() OVER (ORDER BY day) AS r FROM orders) q WHERE r <= 2
  UNION ALL (SELECT id, 0 FROM orders ORDER BY id LIMIT 3 OFFSET 2);
CREATE DYNAMIC TABLE marked AS SELECT id, EXISTS (SELECT FROM orders WHERE customer = c.id AND amount > 48) AS spends,
  (SELECT id FROM orders WHERE id + 0 = c.boss + 40) AS lucky, CASE WHEN id IN (1, 5, boss) OR boss > 2 THEN coalesce(region, '?') END AS label,
  id = ANY (ARRAY[boss, 2]) AS is_any, id > ALL (ARRAY[boss, 2]) AS is_all, region::varchar(2) AS short,
  CASE WHEN id < 0 THEN 7e150 END AS huge
  FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer IS NOT DISTINCT FROM c.id + 7);
CREATE DYNAMIC TABLE lefts AS SELECT c.id AS customer, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id AND o.amount > c.boss * 20;
CREATE DYNAMIC TABLE numbered AS SELECT c.id, part, n FROM customers c
  LEFT JOIN LATERAL string_to_table(nullif(region, 'north'), 'u') WITH ORDINALITY AS parts (part, n) ON true;
CREATE DYNAMIC TABLE paths AS WITH RECURSIVE r AS (SELECT id, 0 AS depth FROM customers WHERE id = 1
  UNION ALL SELECT c.id, depth + 1 FROM r JOIN customers c ON c.boss = r.id AND c.id > r.id) TABLE r;
CREATE DYNAMIC TABLE sorted WITH (auto_refresh_mode = 'full') AS SELECT id, localtimestamp AS at FROM orders ORDER BY amount DESC, id LIMIT 5 OFFSET 1;
CREATE MATERIALIZED VIEW tuned WITH (computing_resource = 'serverless', refresh_guc_work_mem = '1MB', auto_refresh_mode = 'incremental',
  change_retention = '1 day', change_retention_size = '1MB') AS SELECT customer, count(*) FROM orders GROUP BY customer;
CREATE UNIQUE INDEX ON tuned (customer);
CREATE DYNAMIC TABLE unbuilt WITH (auto_refresh_enable = false) AS SELECT max(note) FROM orders;
CREATE DYNAMIC TABLE redefined AS SELECT customer, count(*) AS n, max(id) AS dropped FROM orders GROUP BY customer;
CREATE DYNAMIC TABLE over_redefined AS SELECT sum(n) FROM redefined;
ALTER DYNAMIC TABLE redefined AS SELECT min(id) AS added, customer, count(*) AS n FROM orders GROUP BY customer;
CREATE TABLE tickets (id bigint GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), number int GENERATED BY DEFAULT AS IDENTITY,
  code text UNIQUE, opened timestamptz(3) DEFAULT now(), size bigint DEFAULT time_bucket(10, 27) CHECK (size = time_bucket(10, size)));
INSERT INTO tickets (code) VALUES ('a'), ('b');

-- The host's function has a name that a later release may build in.
CREATE DYNAMIC TABLE bucketed AS SELECT time_bucket(25, id) AS bucket, count(*) FROM orders GROUP BY 1;
CREATE VIEW buckets AS SELECT DISTINCT time_bucket(50, id) AS bucket FROM orders;

SET timezone = 'America/Lima';
CREATE DYNAMIC TABLE local_days AS SELECT (day::timestamp AT TIME ZONE 'Asia/Tokyo')::date AS day, count(*) FROM orders GROUP BY 1;
RESET timezone;
