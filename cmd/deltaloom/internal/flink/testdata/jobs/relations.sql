-- Every kind of plan node. The test adds a random history of customers, orders and tags.
CREATE TABLE customers (id int PRIMARY KEY, region text, credit numeric(8,2), score double precision);
CREATE TABLE orders (id bigint PRIMARY KEY, gone text, customer int, quantity int, price numeric(10,2), day date);
ALTER TABLE orders DROP COLUMN gone;
CREATE TABLE tags (customer smallint, tag text);
INSERT INTO tags VALUES (1, 'a');
CREATE TABLE emptied (n int);
CREATE TABLE untouched (n int);
INSERT INTO emptied VALUES (1), (1), (2);

CREATE DYNAMIC TABLE inner_join AS SELECT o.id, region, quantity * price AS amount FROM orders o JOIN customers c ON c.id = customer;
CREATE DYNAMIC TABLE left_join AS SELECT c.id, tag FROM customers c LEFT JOIN tags ON customer = c.id AND tag <> region;
CREATE DYNAMIC TABLE right_join AS SELECT tag, quantity FROM tags RIGHT JOIN orders USING (customer);
CREATE DYNAMIC TABLE full_join AS SELECT tag, region FROM tags FULL JOIN customers ON customer = id AND tag < region;
CREATE DYNAMIC TABLE full_join_of_duplicates AS SELECT a.tag, b.customer FROM tags a FULL JOIN tags b ON a.customer = b.customer + 1 AND a.tag <= b.tag;
CREATE DYNAMIC TABLE null_safe_join AS SELECT id, customer FROM customers JOIN tags ON tag IS NOT DISTINCT FROM region;
CREATE DYNAMIC TABLE range_join AS SELECT a.id, b.id AS richer FROM customers a LEFT JOIN customers b ON b.credit > a.credit;
CREATE DYNAMIC TABLE number_keys AS SELECT c.id, o.id AS bought FROM customers c JOIN orders o ON credit = quantity;
CREATE DYNAMIC TABLE float_keys AS SELECT a.id, b.id AS opposite FROM customers a JOIN customers b ON a.score = -b.score;

CREATE DYNAMIC TABLE semi AS SELECT * FROM tags WHERE customer IN (SELECT customer FROM orders WHERE quantity > 3);
CREATE DYNAMIC TABLE anti AS SELECT * FROM tags t WHERE NOT EXISTS (SELECT FROM orders o WHERE o.customer = t.customer AND quantity > t.customer);
CREATE DYNAMIC TABLE not_in AS SELECT id FROM customers WHERE id NOT IN (SELECT customer FROM tags WHERE customer < 5);
CREATE DYNAMIC TABLE marks AS SELECT id, id IN (SELECT customer FROM tags WHERE tag = 'a' OR customer IS NULL) AS tagged,
  EXISTS (SELECT FROM emptied) AS any_left, EXISTS (SELECT FROM orders) AS any_order FROM customers;
CREATE DYNAMIC TABLE subqueries AS SELECT id, (SELECT count(*) FROM orders WHERE customer = c.id) AS orders,
  (SELECT day FROM orders WHERE id + 0 = c.id) AS day FROM customers c WHERE credit > (SELECT min(credit) FROM customers);

CREATE DYNAMIC TABLE totals AS SELECT customer, count(*) AS n, count(price) AS priced, sum(quantity) AS items, sum(price) AS spent,
  sum(id * 10000000000000000) AS huge, min(day) AS first, max(price) AS dearest, avg(quantity) AS approximate_quantity, round(avg(price), 2) AS mean,
  var_samp(quantity) AS approximate_variance, bool_and(quantity > 1) AS all_many, bool_or(quantity > 5) AS any_many,
  count(DISTINCT quantity) AS sizes, sum(DISTINCT quantity) FILTER (WHERE price > 2) AS filtered, count(*) FILTER (WHERE price > 2) AS dear
  FROM orders GROUP BY customer;
CREATE DYNAMIC TABLE frequent AS SELECT tag FROM tags GROUP BY tag HAVING count(*) > 4;
CREATE DYNAMIC TABLE overall AS SELECT count(*), min(region), max(score), count(DISTINCT score * 0) AS zeros FROM customers;
-- Flink sees the count pass through zero.
CREATE DYNAMIC TABLE share AS SELECT 1000 / count(*) AS whole, round(1.0 / count(*), 4) AS part FROM tags;
CREATE DYNAMIC TABLE over_emptied AS SELECT count(*), sum(n), max(n), avg(n) FROM emptied;
CREATE DYNAMIC TABLE over_untouched AS SELECT count(*), sum(n) FROM untouched;
CREATE DYNAMIC TABLE float_groups AS SELECT score * 0 AS zero, count(*) FROM customers GROUP BY 1;
CREATE DYNAMIC TABLE rolled_up AS SELECT tag, customer, count(*) FROM tags GROUP BY ROLLUP (tag, customer);
CREATE DYNAMIC TABLE distinct_tags AS SELECT DISTINCT * FROM tags;

CREATE DYNAMIC TABLE union_all AS SELECT price FROM orders UNION ALL SELECT count(*) FROM tags UNION ALL VALUES (1.234), (NULL);
CREATE DYNAMIC TABLE united AS SELECT tag FROM tags UNION SELECT region FROM customers;
CREATE DYNAMIC TABLE intersected AS SELECT customer, tag FROM tags INTERSECT SELECT id, region FROM customers;
CREATE DYNAMIC TABLE excepted AS SELECT customer, tag FROM tags EXCEPT SELECT id, region FROM customers;
CREATE DYNAMIC TABLE intersected_all AS SELECT customer FROM orders INTERSECT ALL SELECT customer FROM tags;
CREATE DYNAMIC TABLE excepted_all AS SELECT customer FROM orders EXCEPT ALL SELECT customer FROM tags;
CREATE DYNAMIC TABLE nothing AS SELECT id FROM orders WHERE false;

CREATE DYNAMIC TABLE top_nulls_first AS SELECT quantity, price FROM orders ORDER BY quantity DESC LIMIT 12;
CREATE DYNAMIC TABLE top_nulls_last AS SELECT customer, tag FROM tags ORDER BY tag LIMIT 7 OFFSET 2;
CREATE DYNAMIC TABLE top_reversed_nulls AS SELECT id FROM orders ORDER BY quantity NULLS FIRST, price DESC NULLS LAST LIMIT 15;
CREATE DYNAMIC TABLE top_with_ties AS SELECT * FROM tags ORDER BY customer FETCH FIRST 4 ROWS WITH TIES;
CREATE DYNAMIC TABLE top_none AS SELECT * FROM tags ORDER BY tag LIMIT 0;
CREATE DYNAMIC TABLE top_each AS SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY tag ORDER BY customer) AS n FROM tags) t WHERE n <= 3;
CREATE DYNAMIC TABLE one_each AS SELECT * FROM (SELECT tag, row_number() OVER (PARTITION BY tag) AS n FROM tags) t WHERE n <= 2;
CREATE DYNAMIC TABLE top_constant AS SELECT tag FROM tags WHERE tag = 'a' ORDER BY tag LIMIT 2;
CREATE DYNAMIC TABLE top_of_no_columns AS SELECT 1 AS one FROM tags LIMIT 3;
CREATE DYNAMIC TABLE ranks AS SELECT * FROM (SELECT id, rank() OVER (PARTITION BY customer ORDER BY quantity) AS n FROM orders) t WHERE n BETWEEN 2 AND 4;
CREATE DYNAMIC TABLE dense_ranks AS SELECT * FROM (SELECT id, dense_rank() OVER (ORDER BY -score DESC) AS n FROM customers) t WHERE n <= 3;
CREATE DYNAMIC TABLE latest AS SELECT DISTINCT ON (customer) customer, day, price FROM orders ORDER BY customer, day DESC;

CREATE VIEW big_spenders AS SELECT customer, spent FROM totals WHERE spent > 5;
CREATE DYNAMIC TABLE by_region AS SELECT region, sum(spent) AS spent FROM big_spenders LEFT JOIN customers ON id = customer GROUP BY region;
CREATE DYNAMIC TABLE best_regions AS SELECT * FROM by_region ORDER BY spent DESC LIMIT 2;
CREATE DYNAMIC TABLE over_union AS SELECT price * 2 AS twice, count(*) FROM union_all GROUP BY 1;
CREATE DYNAMIC TABLE over_number AS SELECT tag FROM top_each WHERE n >= 2 AND n <> customer;
CREATE DYNAMIC TABLE over_top AS SELECT n, t.tag, region FROM top_each t LEFT JOIN customers ON id = customer;
CREATE DYNAMIC TABLE in_full WITH (auto_refresh_mode = 'full') AS SELECT tag, count(*) FROM tags GROUP BY tag ORDER BY 2;

-- exported
DELETE FROM emptied;
