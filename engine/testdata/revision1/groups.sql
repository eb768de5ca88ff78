-- groups.zip is the database that the release of format 1 made from this script.
CREATE TABLE visits (visitor uuid, page text, ms int);
INSERT INTO visits VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a', 1), ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'b', 2),
  ('ff010000-0000-4000-8000-00000000ff01', 'c', 4), ('00000000-0000-0000-0000-000000000000', 'd', 8), (NULL, 'e', 16);
CREATE DYNAMIC TABLE by_visitor AS SELECT visitor, min(page), sum(ms), max(ms) FROM visits GROUP BY visitor;
CREATE DYNAMIC TABLE visitors AS SELECT count(DISTINCT visitor) FROM visits;
