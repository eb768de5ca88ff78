-- The first release wrote numbers.zip from this script. A join to kinds makes a table's state the only copy.
CREATE TABLE kinds (kind int PRIMARY KEY);
INSERT INTO kinds VALUES (0), (1);
CREATE TABLE facts (
  id int PRIMARY KEY, kind int, price numeric(12,2), n numeric, f float8, s text,
  tags text[] DEFAULT '{abcd}'::varchar(2)[] CHECK (tags::varchar(1)[] IS NOT NULL)
);
INSERT INTO facts SELECT g, g % 2, g * 1.25, g / 7.0 * (1 / 3.0), g * 1.5, repeat('1', 6 * g) FROM generate_series(1, 6) g;
INSERT INTO facts VALUES (7, 1, 1, 22026.5, 1e22, '1.' || repeat('0', 45)), (8, 0, 1, 1e18, 0.25, '12345');
CREATE VIEW matched AS SELECT facts.* FROM facts JOIN kinds FOR SYSTEM_TIME AS OF PROCTIME() USING (kind);

CREATE DYNAMIC TABLE kept_values AS SELECT count(*), n * n AS product, n + 100 AS total, n - 100 AS less, 1000 / n AS quotient,
  round(n, 45), sqrt(n), ln(n), log(n), exp(least(n, 50)), power(n, 1.5), (n % 2) ^ 3 AS cube, s::numeric AS parsed,
  ('{' || s || '}')::numeric[] AS listed, cbrt(f), sinh(least(f, 9)), sin(f), cot(f), asinh(f),
  to_char(id, 'FM99\"'), to_number(left(s, 5), '99.99'), (ARRAY[price] || price)::numeric(3,0)[] AS prices
  FROM matched GROUP BY 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22;
CREATE DYNAMIC TABLE kept_sums AS SELECT kind, sum(n), variance(kind) FROM matched GROUP BY kind;
CREATE DYNAMIC TABLE kept_counts AS SELECT sum, count(*) FROM (SELECT sum(n) FROM matched GROUP BY kind) s GROUP BY sum;
CREATE DYNAMIC TABLE kept_running AS SELECT id, sum(n) OVER (ORDER BY id) FROM matched;
CREATE DYNAMIC TABLE kept_money AS SELECT kind, sum(price * id), round(avg(price), 2), max(n) AS power FROM matched GROUP BY kind;

CREATE DYNAMIC TABLE money AS SELECT kind, sum(price * id + 0.5), avg(price), min(n) AS log FROM facts GROUP BY kind;
CREATE DYNAMIC TABLE sums AS SELECT sum(n) FROM facts;
CREATE DYNAMIC TABLE products AS SELECT (price / 3) * (price / 7) AS product FROM facts WHERE id = 8;
CREATE DYNAMIC TABLE folded AS SELECT id, (1.0 / 3) * (1.0 / 7) AS product FROM facts WHERE id = 8;
CREATE DYNAMIC TABLE spread AS SELECT variance(kind) FROM facts WHERE kind = 1;
CREATE DYNAMIC TABLE inches AS SELECT to_char(id, 'FM99\"') FROM facts WHERE id = 8;
CREATE VIEW short_tags AS SELECT id, tags::varchar(3)[] FROM facts;
CREATE DYNAMIC TABLE tagged AS SELECT tags FROM short_tags WHERE id = 8;
CREATE DYNAMIC TABLE tagged_count AS SELECT tags, count(*) FROM tagged GROUP BY tags;
CREATE DYNAMIC TABLE overflowing AS SELECT to_number(s, '99.99') FROM facts WHERE id = 8;

-- Steps for the history of sums.
UPDATE facts SET n = n + 1 WHERE id = 1;
TABLE sums;
UPDATE facts SET n = n + 1 WHERE id = 2;
TABLE sums;
