-- The tables that the other files start from.
CREATE TABLE `Customers` (
  `id` int unsigned NOT NULL AUTO_INCREMENT,
  `email` varchar(40) NOT NULL COMMENT 'login',
  `name` varchar(40) CHARACTER SET utf8mb4 DEFAULT NULL,
  `country` char(3) DEFAULT 'DE',
  `active` tinyint(1) NOT NULL DEFAULT TRUE,
  `born` date,
  PRIMARY KEY (`id`),
  UNIQUE KEY `email` (`email`),
  KEY `by_place` (`country`, `name`(4))
) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='people';

CREATE TABLE orders (
  id bigint AUTO_INCREMENT PRIMARY KEY,
  customer int unsigned,
  state enum('new', 'paid', 'sent') NOT NULL DEFAULT 'new',
  qty smallint,
  price decimal(10,2) CHECK (price >= 0),
  weight double,
  placed datetime,
  KEY by_place (customer)
);

INSERT INTO `Customers` (email, name, country, active, born) VALUES
  ('ann@example.com', 'Ann O\'Neil', 'IE', 1, '1990-02-28'),
  ("bo@example.com", 'Bö; "the" 100%', DEFAULT, FALSE, '2000-02-29'),
  ('cy@example.com', NULL, NULL, 2, NULL),
  ('di@example.com', 'back\\slash\nline_two', 'DE', TRUE, '1985-12-31');

INSERT INTO orders VALUES
  (NULL, 10, 'paid', 3, 19.99, 1.5, '2024-01-31 23:59:59'),
  (NULL, 10, 'new', 0, 5.00, NULL, '2024-02-29 00:00:00'),
  (NULL, 11, 'sent', 30000, 0.10, 2.25, '2023-01-01 12:05:09'),
  (NULL, NULL, 'new', NULL, NULL, 1e3, NULL),
  (NULL, 13, 'paid', -7, 250.50, -0.125, '2024-12-30 08:30:00');
