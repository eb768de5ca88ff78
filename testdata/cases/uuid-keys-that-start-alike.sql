-- An index keeps only the start of a uuid key, until too many keys start alike.
CREATE TABLE people (id uuid PRIMARY KEY, badge uuid UNIQUE, bio text);
CREATE TABLE visits (n int PRIMARY KEY, person uuid);
INSERT INTO people SELECT ('a0eebc99-9c0b-4ef8-8000-00000000000' || i)::uuid, NULL, repeat('likes tea, ', i) FROM generate_series(1, 4) i;
INSERT INTO people SELECT md5(i::text)::uuid, md5('b' || i)::uuid, repeat('likes coffee ', i) || i FROM generate_series(1, 20) i;
INSERT INTO visits SELECT i, ('a0eebc99-9c0b-4ef8-8000-00000000000' || i % 10)::uuid FROM generate_series(1, 15) i;
CREATE MATERIALIZED VIEW seen AS SELECT n, bio FROM visits LEFT JOIN people ON id = person;
CREATE MATERIALIZED VIEW next_page AS SELECT id, bio FROM people WHERE id > 'a0eebc99-9c0b-4ef8-8000-000000000001' ORDER BY id LIMIT 2;
CREATE MATERIALIZED VIEW last_page AS SELECT id FROM people WHERE id < 'a0eebc99-9c0b-4ef8-8000-000000000004' ORDER BY id DESC LIMIT 2;
CREATE MATERIALIZED VIEW absent AS SELECT bio FROM people WHERE id = 'a0eebc99-9c0b-4ef8-8000-000000000007';
INSERT INTO visits VALUES (16, 'a0eebc99-9c0b-4ef8-8000-000000000002'), (17, 'a0eebc99-9c0b-4ef8-8000-000000000009'), (18, md5('3')::uuid);
-- may fail
INSERT INTO people VALUES ('a0eebc99-9c0b-4ef8-8000-000000000003', NULL, 'again');
UPDATE people SET bio = 'moved' WHERE id = 'a0eebc99-9c0b-4ef8-8000-000000000002';
INSERT INTO people VALUES ('a0eebc99-9c0b-4ef8-8000-000000000001', NULL, 'old'), ('a0eebc99-9c0b-4ef8-8000-000000000005', NULL, 'new')
  ON CONFLICT (id) DO UPDATE SET bio = excluded.bio;
DELETE FROM people WHERE id = 'a0eebc99-9c0b-4ef8-8000-000000000003';
-- reopen
INSERT INTO people SELECT ('a0eebc99-9c0b-4ef8-8000-0000000000' || lpad(i::text, 2, '0'))::uuid, NULL, 'crowd' FROM generate_series(6, 20) i;
-- may fail
INSERT INTO people VALUES ('a0eebc99-9c0b-4ef8-8000-000000000004', NULL, 'again');
INSERT INTO visits VALUES (19, 'a0eebc99-9c0b-4ef8-8000-000000000012'), (20, 'a0eebc99-9c0b-4ef8-8000-000000000003');
