-- What MariaDB holds, beside shop.sql, when it is dumped.
CREATE TABLE `odd one` (
  `key` bigint unsigned AUTO_INCREMENT PRIMARY KEY,
  data blob,
  doc json,
  seen timestamp NULL DEFAULT CURRENT_TIMESTAMP,
  exact datetime(6),
  took time,
  made year,
  ratio float DEFAULT -0.5,
  note text,
  CONSTRAINT sane CHECK (ratio < 10)
);
INSERT INTO `odd one` VALUES
  (1, x'00ff5c27', '{"a": [1, "x\\"y"]}', '2024-03-31 01:30:00', '2024-01-01 00:00:00.123456', '100:30:00', 1999, 0.25, 'tab\t; -- /* 😀 */ \Z'),
  (3, 'a\\\\b\\101', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (2, '', NULL, NULL, NULL, '-01:00:00', NULL, DEFAULT, '');

CREATE TABLE unused (a int);

CREATE TABLE notes (
  id int PRIMARY KEY,
  order_id bigint,
  body text,
  changed timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  CONSTRAINT of_order FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE
);
INSERT INTO notes SELECT id, id, 'a', '2001-01-01' FROM orders;

CREATE VIEW revenue AS
  SELECT c.email, COUNT(*), IFNULL(SUM(price * qty), 0) / 2 AS half, MAX(placed + INTERVAL 1 DAY) AS due,
    GROUP_CONCAT(o.id ORDER BY o.id) AS ids, SUM(state IN ('paid', 'sent') AND NOT qty = 0) AS done
  FROM orders o JOIN `Customers` c ON c.id = o.customer GROUP BY c.email;
