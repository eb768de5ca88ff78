-- Ann's first visit comes late, and Bob's comes twice.
INSERT INTO shop.visits VALUES
  ('ann', 'tablet', 'Lisbon', '2024-04-30 07:00'),
  ('bob', 'phone',  'Evora',  '2024-05-02 10:00'),
  ('bob', 'phone',  'Evora',  '2024-05-02 10:00');
INSERT INTO shop.orders VALUES (2, 'ann', 12.5, false, '2024-05-02 11:00'), (3, 'bob', 8, false, '2024-05-02 10:05');
