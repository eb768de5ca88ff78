# Operators.
SELECT 7 / 2, 1 / 0, 7 DIV 2, -7 DIV 2, 7.9 DIV 2, 7 % 0, -7 MOD 3, 5--1, 2147483647 + 1, - 1.5, 9223372036854775807 DIV 100;
SELECT id, qty * qty, price / qty, weight / 2, qty DIV 2, qty % 4, -qty, qty + weight FROM orders ORDER BY id;
SELECT 6 & 3, 6 | 3, 6 ^ 3, 1 << 40, 256 >> 2;
SELECT 1 = 1, 1 <=> NULL, NULL <=> NULL, 2 AND 0, 0 || 3, 1 XOR 1, NOT 5, !0, 3 IS TRUE, NULL IS NOT FALSE, (1 < 2) + TRUE;
SELECT id FROM `Customers` WHERE active ORDER BY id;
SELECT id FROM `Customers` WHERE active = TRUE AND NOT born IS NULL ORDER BY id;
SELECT id, qty BETWEEN 0 AND 3, qty NOT IN (0, 3), (customer, qty) IN ((10, 3), (11, 1)) FROM orders ORDER BY id;
SELECT id, name LIKE '%100\%', name LIKE '%e\_t%', name NOT LIKE 'A%', id LIKE '1_', email REGEXP '^[ab]', name LIKE '%0!%' ESCAPE '!' FROM `Customers` ORDER BY id;
SELECT id, IF(qty, 'some', 'none'), IFNULL(qty, -1), NULLIF(qty, 0), ISNULL(qty), CASE WHEN qty THEN 1 END, CASE state WHEN 'new' THEN 1 ELSE 0 END FROM orders ORDER BY id;
SELECT CAST('12' AS SIGNED), CAST(2.5 AS UNSIGNED), CAST(1.255 AS DECIMAL(5,2)), CAST(12345 AS CHAR), CAST('abcdef' AS CHAR(3)), CONVERT('2024-03-01 10:00:00', DATE);

# Numbers.
SELECT id, ROUND(price), ROUND(price, 1), ROUND(weight / 7, 1), TRUNCATE(price, 1), FLOOR(price), CEIL(weight), ABS(qty), SIGN(qty), MOD(qty, 2) FROM orders WHERE id <> 5 ORDER BY id;
SELECT SQRT(-1), SQRT(16), LN(0), LOG(1), LOG(2, 8), LOG2(8), LOG10(1000), POW(2, 10), EXP(0), GREATEST(1, NULL), GREATEST(1, 5, 3), LEAST('b', 'a');

# Strings.
SELECT id, name, CONCAT(name, '/', id), CONCAT_WS('-', country, id), LENGTH(name), CHAR_LENGTH(name), UCASE(email), LEFT(email, 2), RIGHT(email, 3), LEFT(email, -1) FROM `Customers` ORDER BY id;
SELECT qty, SUBSTRING('abcdef', qty), SUBSTRING('abcdef', qty, 2), SUBSTRING('abcdef', -2), MID('abcdef', 2, 3), SUBSTR('abcdef' FROM 2 FOR 2), SUBSTRING('abcdef', 2, qty) FROM orders ORDER BY id;
SELECT SUBSTRING_INDEX('a.b.c', '.', 2), SUBSTRING_INDEX('a.b.c', '.', -1), SUBSTRING_INDEX('a.b.c', '.', -9), SUBSTRING_INDEX('a.b.c', '.', 0), SUBSTRING_INDEX(NULL, '.', 1), SUBSTRING_INDEX('a', '', 1);
SELECT INSTR('abc', 'c'), LOCATE('b', 'abc'), POSITION('z' IN 'abc'), LPAD(7, 3, 0), RPAD('ab', 1, 'x'), REPEAT('ab', 2), SPACE(2), REPLACE('aba', 'a', 'c'), REVERSE('abc'), MD5('a');
SELECT TRIM('  a '), TRIM(LEADING '0' FROM '0010'), RTRIM('a  '), STRCMP('a', 'b'), FIELD('b', 'a', 'b'), FIELD('z', 'a'), ELT(2, 'a', 'b'), FIND_IN_SET('c', 'a,b,c'), FIND_IN_SET('z', 'a'), REGEXP_REPLACE('a1b2', '[0-9]', '');
SELECT JSON_EXTRACT('{"a": [1, {"b": "x"}]}', '$.a[1].b'), JSON_UNQUOTE(JSON_EXTRACT('{"a": "x"}', '$.a')), JSON_OBJECT('a', 1), JSON_ARRAY(1, 'b');

# Dates.
SELECT id, YEAR(placed), QUARTER(placed), MONTH(placed), DAY(placed), HOUR(placed), MINUTE(placed), SECOND(placed), DATE(placed), EXTRACT(YEAR_MONTH FROM placed), EXTRACT(DAY FROM placed) FROM orders ORDER BY id;
SELECT id, DAYOFWEEK(placed), WEEKDAY(placed), DAYOFYEAR(placed), WEEK(placed), WEEKOFYEAR(placed), DAYNAME(placed), MONTHNAME(placed), LAST_DAY(placed), TO_DAYS(placed) FROM orders ORDER BY id;
SELECT id, DATE_FORMAT(placed, '%Y-%m-%d %H:%i:%s'), DATE_FORMAT(placed, '%a %b %c %D %e %f %h %I %j %k %l %M %p %r %T %v %W %x %y'), DATE_FORMAT(placed, '%m%m%d%d "Day" \\ 100%% %q') FROM orders ORDER BY id;
SELECT id, DATE_ADD(placed, INTERVAL 1 MONTH), DATE_SUB(placed, INTERVAL id HOUR), placed + INTERVAL 1 QUARTER, placed - INTERVAL '2' WEEK, ADDDATE(placed, 3), TIMESTAMPADD(YEAR, 1, placed) FROM orders ORDER BY id;
SELECT DATE '2024-01-31' + INTERVAL 1 MONTH, DATE_ADD('2024-01-31', INTERVAL 1 DAY), DATE_ADD('2024-01-31', INTERVAL 1 HOUR), TIMESTAMP '2024-01-31 10:00:00', MICROSECOND('2024-01-01 00:00:01.5');
SELECT a.id, b.id, DATEDIFF(a.placed, b.placed), TIMESTAMPDIFF(MONTH, a.placed, b.placed), TIMESTAMPDIFF(YEAR, a.placed, b.placed), TIMESTAMPDIFF(DAY, a.placed, b.placed), TIMESTAMPDIFF(SECOND, a.placed, b.placed) FROM orders a JOIN orders b ORDER BY 1, 2;
SELECT UNIX_TIMESTAMP('2024-01-01 00:00:00'), FROM_UNIXTIME(1700000000), FROM_UNIXTIME(86400, '%Y/%j'), CONVERT_TZ('2024-01-01 12:00:00', '+00:00', '+05:30');
SELECT COUNT(*), MAX(MICROSECOND(NOW())) FROM orders WHERE placed < NOW() AND DATE(placed) < CURDATE() - INTERVAL 1 DAY AND placed < UTC_TIMESTAMP();

# Grouping.
SELECT COUNT(*), COUNT(qty), COUNT(DISTINCT state), COUNT(DISTINCT customer, state), SUM(qty > 0), AVG(price), MIN(placed), STD(price), VARIANCE(id), STDDEV_SAMP(id) FROM orders;
SELECT state, GROUP_CONCAT(qty ORDER BY id DESC), GROUP_CONCAT(id, ':', price ORDER BY id SEPARATOR '; '), GROUP_CONCAT(DISTINCT qty ORDER BY qty) FROM orders GROUP BY state ORDER BY state;
SELECT id, GROUP_CONCAT(DISTINCT qty) FROM orders GROUP BY id ORDER BY id;
SELECT customer, SUM(price) AS price FROM orders GROUP BY customer HAVING price > 1 AND SUM(price) < 100 ORDER BY customer;
SELECT DATE_FORMAT(placed, '%Y') AS y, COUNT(*) n FROM orders GROUP BY y HAVING n >= 1 ORDER BY y DESC;
SELECT * FROM (SELECT customer, qty, COUNT(*) AS n FROM orders GROUP BY customer, qty WITH ROLLUP) r ORDER BY 1, 2, 3;
SELECT qty, COUNT(*) FROM orders WHERE id < 0 GROUP BY qty WITH ROLLUP;
SELECT qty + 1 AS qty FROM orders GROUP BY qty HAVING qty > 0 ORDER BY 1;
SELECT id, qty * 2 AS twice FROM orders HAVING twice > 0 ORDER BY twice;

# Order, limits, joins, subqueries, sets and windows.
SELECT qty FROM orders ORDER BY qty;
SELECT qty FROM orders ORDER BY qty DESC LIMIT 3, 2;
SELECT DISTINCT customer FROM orders ORDER BY 1 LIMIT 18446744073709551615 OFFSET 1;
SELECT c.EMAIL, o.id FROM `Customers` c LEFT JOIN orders o USE INDEX (by_place) ON o.customer = c.id AND o.qty ORDER BY 1, 2;
SELECT o.id, c.id FROM `Customers` c RIGHT JOIN (orders o, (SELECT 1 AS one) d) ON o.customer = c.id ORDER BY 1;
SELECT id, (SELECT MAX(price) FROM orders WHERE customer = c.id), EXISTS (SELECT 1 FROM orders WHERE customer = c.id) FROM `Customers` c ORDER BY id;
SELECT id FROM `Customers` WHERE id IN (SELECT customer FROM orders) ORDER BY id;
SELECT id, qty >= ALL (SELECT id FROM orders), id = ANY (SELECT qty FROM orders), id <> SOME (SELECT 1) FROM orders ORDER BY id;
SELECT id FROM orders UNION (SELECT id FROM `Customers` ORDER BY id LIMIT 1) EXCEPT SELECT 2 ORDER BY id DESC;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT i FROM n ORDER BY i;
WITH RECURSIVE p (i, path) AS (SELECT 1, CAST('r' AS CHAR(20)) UNION ALL SELECT i + 1, CONCAT(path, '/', i) FROM p WHERE i < 3) SELECT * FROM p ORDER BY i;
SELECT id, ROW_NUMBER() OVER (ORDER BY qty), LAG(qty, 1) OVER w, SUM(qty) OVER (ORDER BY id ROWS 1 PRECEDING), COUNT(*) OVER (PARTITION BY state) FROM orders WINDOW w AS (ORDER BY id) ORDER BY id;
