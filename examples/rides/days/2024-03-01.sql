CREATE SCHEMA app;
CREATE TABLE app.taps (tap_id int, session_id text, rider text, screen text, tapped_at timestamp, received_at timestamp);
CREATE TABLE app.drivers (driver_id int PRIMARY KEY, city text, changed_at timestamp);
CREATE TABLE app.fares (ride_id int, fare numeric(8,2), tip numeric(8,2), loaded_at timestamp);

INSERT INTO app.taps VALUES
  (0, 'z', 'ann', 'map',   '2024-02-02 09:00', '2024-02-02 09:00'),
  (1, 'a', 'ann', 'map',   '2024-03-01 08:00', '2024-03-01 08:00'),
  (2, 'a', 'ann', 'quote', '2024-03-01 08:05', '2024-03-01 08:05'),
  (3, 'b', 'bob', 'quote', '2024-03-01 11:00', '2024-03-01 11:00');
INSERT INTO app.drivers VALUES (1, 'Oslo', '2024-03-01 07:00'), (2, 'Bergen', '2024-03-01 07:30');
INSERT INTO app.fares VALUES (1, 20, NULL, '2024-03-01 09:00'), (2, 35, 3, '2024-03-01 11:30');
