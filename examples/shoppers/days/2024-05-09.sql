UPDATE shop.orders SET refunded = true WHERE id = 1;
INSERT INTO shop.visits VALUES ('cat', 'laptop', NULL, '2024-05-08 20:00');
