CREATE SCHEMA shop;
CREATE TABLE shop.visits (shopper text, device text, city text, seen_at timestamptz);
CREATE TABLE shop.orders (id int PRIMARY KEY, buyer text, total numeric(8,2), refunded boolean, placed_at timestamptz);

-- The last visit is after the first run's end time, so it waits for the second.
INSERT INTO shop.visits VALUES
  ('ann', 'laptop', 'Porto', '2024-05-01 09:00'),
  ('ann', 'phone',  NULL,    '2024-05-01 18:00'),
  ('bob', 'tablet', 'Faro',  '2024-04-29 12:00'),
  ('cat', 'phone',  'Braga', '2024-05-02 08:00');
INSERT INTO shop.orders VALUES (1, 'ann', 30, false, '2024-05-01 09:30');
