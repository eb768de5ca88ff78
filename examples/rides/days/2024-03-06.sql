-- Two days had no run. Tap 1 is sent again, five days on.
INSERT INTO app.taps VALUES
  (8, 'e', 'cat', 'quote', '2024-03-04 15:00', '2024-03-04 15:00'),
  (1, 'a', 'ann', 'map',   '2024-03-01 08:00', '2024-03-06 06:00'),
  (9, 'f', 'bob', 'map',   '2024-03-06 10:00', '2024-03-06 10:00');
