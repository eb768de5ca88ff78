-- Bob's phone sends a tap from two days ago, a driver leaves, and a slow load ends.
INSERT INTO app.taps VALUES
  (6, 'b', 'bob', 'map', '2024-03-01 10:55', '2024-03-03 07:00'),
  (7, 'd', 'cat', 'map', '2024-03-03 09:00', '2024-03-03 09:00');
DELETE FROM app.drivers WHERE driver_id = 2;
INSERT INTO app.fares VALUES (3, 12, 2, '2024-03-02 10:00:01'), (2, 35, 5, '2024-03-02 09:00');
