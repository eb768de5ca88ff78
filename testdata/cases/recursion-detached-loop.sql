-- Under UNION ALL, a row that becomes its own parent leaves, though its count of derivations stays 1.
CREATE TABLE staff (id int PRIMARY KEY, boss int);
INSERT INTO staff VALUES (1, NULL), (2, 1), (3, 2), (4, 3);
CREATE DYNAMIC TABLE chart WITH (auto_refresh_mode = 'incremental') AS WITH RECURSIVE r(id) AS (SELECT id FROM staff WHERE boss IS NULL UNION ALL SELECT s.id FROM r JOIN staff s ON s.boss = r.id) SELECT id FROM r;
CREATE DYNAMIC TABLE levels WITH (auto_refresh_mode = 'incremental') AS WITH RECURSIVE r(id, level) AS (SELECT id, 0 FROM staff WHERE boss IS NULL UNION ALL SELECT s.id, level + 1 FROM r JOIN staff s ON s.boss = r.id) SELECT id, level FROM r;
UPDATE staff SET boss = 2 WHERE id = 2;
UPDATE staff SET boss = 1 WHERE id = 2;
UPDATE staff SET boss = CASE id WHEN 1 THEN 2 WHEN 2 THEN 3 WHEN 3 THEN 4 END;
UPDATE staff SET boss = 1 WHERE id = 4;
