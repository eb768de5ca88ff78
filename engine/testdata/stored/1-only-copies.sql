-- State that no rebuild could give again. Sale g is of product g % 4, for the amount g.
CREATE TABLE products (id int PRIMARY KEY, category text);
CREATE TABLE sales (id int PRIMARY KEY, product int, amount int);
CREATE TABLE tallies (product int);
INSERT INTO products VALUES (0, 'old'), (1, 'old'), (2, 'old');
INSERT INTO sales SELECT g, g % 4, g FROM generate_series(1, 40) g;
INSERT INTO tallies VALUES (1), (1), (2);
CREATE DYNAMIC TABLE sold AS SELECT s.id, amount, category FROM sales s LEFT JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = product;
CREATE DYNAMIC TABLE sold_totals AS SELECT category, count(*), sum(amount), max(amount::text) FROM sales
  JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = product GROUP BY category;
CREATE DYNAMIC TABLE tallied AS SELECT product, category FROM tallies JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = product;

-- Hit g is on page g % 2, by visitor g % 5, and g days after 2023-12-11. The first 29 are forgotten.
CREATE TABLE hits (page text, ms int, visitor int, seen timestamptz) WITH (append_only = true, event_time = 'seen', retention = '10 days');
CREATE DYNAMIC TABLE hit_totals AS SELECT page, count(*), sum(ms), count(DISTINCT visitor) AS visitors, min('#' || ms),
  min(nullif(page, '/0')) AS other, cardinality(array_agg(ms)) AS listed FROM hits GROUP BY page;
CREATE DYNAMIC TABLE fastest AS SELECT ms FROM hits ORDER BY ms LIMIT 2;
CREATE DYNAMIC TABLE running AS SELECT ms, sum(ms) OVER (ORDER BY ms) FROM hits;
CREATE DYNAMIC TABLE hit_categories AS SELECT category, count(*) FROM hits
  JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = visitor GROUP BY category;
SET timezone = 'America/Lima';
CREATE DYNAMIC TABLE hit_months AS SELECT to_char(seen, 'YYYY-MM') AS month, count(*) FROM hits GROUP BY 1;
RESET timezone;
INSERT INTO hits SELECT '/' || g % 2, g, g % 5, date '2023-12-11' + g FROM generate_series(1, 40) g;
CREATE DYNAMIC TABLE frozen WITH (auto_refresh_enable = false) AS SELECT category, min(category) FROM products GROUP BY category;
REFRESH TABLE frozen;
CHECKPOINT;

-- Every match so far has drifted.
UPDATE products SET category = 'new';
