-- Lists, windows, DISTINCT ON and LIMIT take rows in the order of a subquery, an array, a list or a recursion.
CREATE TABLE parcels (code text PRIMARY KEY, grams int, fragile boolean, route int, labels text[], inside text);
CREATE TABLE routes (route int PRIMARY KEY, name text);
INSERT INTO routes VALUES (1, 'north'), (2, 'east');
INSERT INTO parcels VALUES ('a7', 300, false, 1, '{z,b,m}', 'd9'), ('b2', 900, false, 2, '{}', NULL), ('c4', 150, true, 1, '{y,a}', 'b2'), ('d9', 620, false, 2, '{q}', 'c4');
CREATE DYNAMIC TABLE loading AS
  WITH by_weight AS (SELECT * FROM parcels ORDER BY grams DESC), sturdy AS (SELECT upper(code) AS label FROM by_weight WHERE NOT fragile)
  SELECT row_number() OVER () AS slot, lag(label) OVER (), last_value(label) OVER (), count(*) OVER (), label FROM sturdy;
CREATE DYNAMIC TABLE line AS SELECT string_agg(code, '>'), jsonb_object_agg(route, code) FROM (SELECT code, route FROM (SELECT * FROM parcels ORDER BY grams) a) b;
CREATE DYNAMIC TABLE joined AS
  SELECT row_number() OVER (), code, name FROM (SELECT * FROM parcels ORDER BY grams) p LEFT JOIN routes USING (route);
CREATE DYNAMIC TABLE running AS
  SELECT code, sum(grams) OVER (ROWS UNBOUNDED PRECEDING), array_agg(code) OVER (), row_number() OVER (PARTITION BY route)
  FROM (SELECT * FROM parcels ORDER BY route, grams DESC) p;
CREATE DYNAMIC TABLE heaviest AS SELECT DISTINCT ON (route) route, code FROM (SELECT * FROM parcels ORDER BY route, grams DESC) p;
CREATE DYNAMIC TABLE lightest AS SELECT code FROM (SELECT * FROM parcels ORDER BY grams) p LIMIT 2;
CREATE DYNAMIC TABLE ranked AS
  SELECT string_agg(code, ',') FROM (SELECT code, row_number() OVER (ORDER BY grams DESC) AS n FROM parcels) p WHERE n <= 3;
CREATE DYNAMIC TABLE shouted AS SELECT code, array_agg(upper(label)) FROM parcels, unnest(labels) label GROUP BY code;
CREATE DYNAMIC TABLE elements AS
  SELECT code, ARRAY(SELECT upper(l) FROM unnest(labels) l), (SELECT l FROM unnest(labels) l LIMIT 1) AS first FROM parcels;
CREATE DYNAMIC TABLE expanded AS SELECT string_agg(label, '') FROM (SELECT unnest(labels) AS label FROM parcels ORDER BY grams) p;
CREATE DYNAMIC TABLE branches AS
  SELECT string_agg(code, ',') FROM (SELECT 'start' AS code UNION ALL (SELECT code FROM parcels ORDER BY grams DESC) UNION ALL VALUES ('y'), ('x')) u;
CREATE DYNAMIC TABLE nesting AS
  WITH RECURSIVE up AS (SELECT code, inside FROM parcels WHERE code = 'a7' UNION ALL SELECT p.code, p.inside FROM parcels p JOIN up ON p.code = up.inside)
  SELECT string_agg(code, ' in ') FROM up;
CREATE DYNAMIC TABLE twice AS
  WITH first AS (SELECT l FROM unnest('{c,a,b}'::text[]) l LIMIT 2)
  SELECT (SELECT string_agg(l, '') FROM first) AS a, (SELECT array_agg(l) FROM first) AS b FROM routes;
CREATE DYNAMIC TABLE latest_labels AS SELECT DISTINCT ON (route) route, unnest(labels) AS label FROM parcels ORDER BY route, grams DESC;
INSERT INTO parcels VALUES ('e1', 700, false, 1, '{k,c,k}', NULL);
UPDATE parcels SET fragile = false, grams = 950, labels = '{n,e,w}' WHERE code = 'c4';
DELETE FROM parcels WHERE code = 'b2';
