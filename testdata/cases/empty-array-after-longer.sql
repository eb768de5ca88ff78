-- An empty array that was loaded after a longer one survives a filter, a sort and a dynamic table.
CREATE TABLE tickets (id int, state text, labels text[]);
CREATE DYNAMIC TABLE open_tickets AS SELECT id, labels FROM tickets WHERE state = 'open';
-- through: csv
INSERT INTO tickets SELECT * FROM (VALUES (1, 'closed', '{billing,refund,escalated,enterprise,follow-up}'::text[]), (2, 'open', '{}'), (3, 'open', '{login}')) v;
SELECT * FROM (SELECT id, labels FROM tickets WHERE id >= 2) q ORDER BY id;
DELETE FROM tickets WHERE id = 2;
-- through: copy
INSERT INTO tickets SELECT * FROM (VALUES (4, 'closed', '{gluten,peanuts,sesame,shellfish,mustard,celery}'::text[]), (5, 'open', '{}'), (6, 'open', '{milk}')) v;
INSERT INTO tickets SELECT id, state, labels::text[] FROM (VALUES (7, 'closed', '{gluten,peanuts,sesame,shellfish}'), (8, 'open', '{}'), (9, 'open', '{a}')) v (id, state, labels);
DELETE FROM tickets WHERE id IN (5, 8);
