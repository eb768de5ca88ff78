-- Ann comes back after yesterday's run, and stays past midnight. Tap 2 is sent again.
INSERT INTO app.taps VALUES
  (2, 'a', 'ann', 'quote',   '2024-03-01 08:05', '2024-03-01 20:00'),
  (4, 'c', 'ann', 'map',     '2024-03-01 23:55', '2024-03-01 23:55'),
  (5, 'c', 'ann', 'receipt', '2024-03-02 00:10', '2024-03-02 00:10');
UPDATE app.drivers SET city = 'Bodø', changed_at = '2024-03-02 06:00' WHERE driver_id = 1;
INSERT INTO app.fares VALUES (1, 20, 4, '2024-03-02 08:00'), (3, 12, NULL, '2024-03-02 10:00');
