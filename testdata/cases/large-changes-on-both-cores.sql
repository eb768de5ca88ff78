-- Changes large enough to be split among cores, hashed rather than looked up, and folded in several rounds.
-- needs: core
-- settings: chunk_rows=0 page_rows=512 memory_limit=8388608 work_mem=400000
CREATE TABLE parts (id int PRIMARY KEY, family text, weight numeric(8,2));
CREATE TABLE picks (id int PRIMARY KEY, part int, bin text, qty int);
INSERT INTO parts SELECT i, 'family_' || i % 37, i % 1000 / 7.0 FROM generate_series(1, 6000) i;
INSERT INTO picks SELECT i, nullif(i * 7919 % 6500, 17), 'a long bin name ' || i * 31 % 9001, nullif(i * 13 % 97, 5) FROM generate_series(1, 20000) i;
CREATE MATERIALIZED VIEW by_part AS SELECT part, count(*) AS n, sum(qty) AS total, min(qty) AS least, max(bin) AS last_bin FROM picks GROUP BY part;
CREATE MATERIALIZED VIEW by_bin AS SELECT bin, count(DISTINCT qty) AS sizes, max(id) AS latest FROM picks GROUP BY bin;
CREATE MATERIALIZED VIEW detail AS SELECT k.id, k.qty, p.family FROM picks k LEFT JOIN parts p ON p.id = k.part;
CREATE MATERIALIZED VIEW by_family AS SELECT p.family, sum(p.weight * k.qty) AS load FROM picks k JOIN parts p ON p.id = k.part GROUP BY p.family;
CREATE MATERIALIZED VIEW unpicked AS SELECT p.family, b.n FROM parts p FULL JOIN by_part b ON b.part + 1 = p.id;
INSERT INTO picks SELECT 50001 - i, i * 101 % 7000, 'a long bin name ' || i % 12000, i % 200 FROM generate_series(1, 18000) i;
UPDATE picks SET qty = qty + 1, part = part / 2 WHERE id % 2 = 0;
BEGIN;
UPDATE parts SET family = 'family_' || id % 41 WHERE id % 3 = 0;
DELETE FROM picks WHERE id % 5 < 2;
COMMIT;
DELETE FROM picks WHERE id < 40000;
