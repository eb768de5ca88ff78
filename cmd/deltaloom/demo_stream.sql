CREATE TABLE products (product_id int PRIMARY KEY, product text, category text, price numeric(8,2));
CREATE TABLE customers (customer_id int PRIMARY KEY, region text);
CREATE TABLE orders (order_id bigint PRIMARY KEY, customer_id int, product_id int, quantity int);
CREATE TABLE page_views (product_id int, seen_at timestamptz)
  WITH (append_only = true, event_time = 'seen_at', retention = '1 minute');

INSERT INTO products
SELECT i,
  (ARRAY['Indigo', 'Ochre', 'Slate', 'Moss', 'Rust'])[1 + i % 5] || ' ' ||
  (ARRAY['linen', 'wool', 'silk', 'cotton', 'hemp'])[1 + i / 5 % 5] || ' ' ||
  (ARRAY['scarf', 'rug', 'blanket', 'cushion', 'curtain', 'towel', 'apron', 'runner'])[1 + i / 25],
  (ARRAY['Scarves', 'Rugs', 'Blankets', 'Cushions', 'Curtains', 'Towels', 'Aprons', 'Runners'])[1 + i / 25],
  9.90 + i * 37 % 90
FROM generate_series(0, 199) AS i;
INSERT INTO customers
SELECT i, (ARRAY['North', 'South', 'East', 'West', 'Islands'])[1 + i % 13 % 5] FROM generate_series(0, 4999) AS i;

CREATE DYNAMIC TABLE order_lines WITH (freshness = '1 second') AS
  SELECT order_id, customer_id, product_id, product, quantity * price AS amount FROM orders JOIN products USING (product_id);
CREATE DYNAMIC TABLE product_views WITH (freshness = '2 seconds') AS
  SELECT product_id, count(*) AS views FROM page_views GROUP BY product_id;
CREATE DYNAMIC TABLE region_sales WITH (freshness = '1 second') AS
  SELECT region, count(*) AS orders, sum(amount) AS revenue, max(amount) AS largest
  FROM order_lines JOIN customers USING (customer_id) GROUP BY region;
CREATE DYNAMIC TABLE product_sales WITH (freshness = '2 seconds') AS
  SELECT product_id, product, count(*) AS orders, sum(amount) AS revenue FROM order_lines GROUP BY product_id, product;
CREATE DYNAMIC TABLE best_sellers WITH (freshness = '5 seconds') AS
  SELECT product_id, product, revenue FROM product_sales ORDER BY revenue DESC, product_id LIMIT 10;
CREATE DYNAMIC TABLE popularity WITH (freshness = '10 seconds') AS
  SELECT product_id, views, orders FROM product_views JOIN product_sales USING (product_id);
CREATE DYNAMIC TABLE region_report WITH (auto_refresh_enable = false) AS
  SELECT region, revenue, rank() OVER (ORDER BY revenue DESC) AS place FROM region_sales;
CREATE VIEW shop_window AS
  SELECT product, revenue, views FROM best_sellers JOIN popularity USING (product_id);
