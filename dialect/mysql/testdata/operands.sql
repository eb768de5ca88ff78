-- A column of each type, for expressions.txt.
CREATE TABLE operands (
  id int PRIMARY KEY, i int, big bigint, dec2 decimal(10,2), dec5 decimal(20,5), dbl double, flt float,
  word varchar(20), digits varchar(20), stamp varchar(30), fixed char(6), exact varchar(20) COLLATE utf8mb4_bin,
  uni varchar(20) COLLATE utf8mb4_unicode_ci, old varchar(20) CHARACTER SET latin1, raw varbinary(20), pad binary(4),
  d date, dt datetime, dt3 datetime(3), ts timestamp NULL, t time, t2 time(2), y year,
  e enum('small', 'Medium', 'large'), s set('a', 'B', 'c'), doc json
);
INSERT INTO operands VALUES
  (1, 7, 9000000000, 2.50, 1.00005, 2.5, 0.1, 'Ábc', '12', '2024-03-10', 'abc ', 'abc', 'straße', 'Åse', 'abc', 'ab',
    '2024-03-10', '2024-03-10 00:00:00', '2024-03-10 08:30:00.120', '2024-03-10 08:30:00', '08:30:00', '00:00:01.5', 24,
    'medium', 'c,A', '{"a": 1, "b": "x", "c": [1, null]}'),
  (2, -3, -2, -0.15, 12345.67891, -1234.5678, 1234567.8, 'abc ', '-1.5e1x', '2023-12-31 23:59:59', 'ABC', 'ABC', 'STRASSE', 'ase', 'ABC', 'abcd',
    '2023-01-01', '2023-12-31 23:59:59', '1999-02-28 23:59:59.999', '2001-01-01 00:00:01', '-30:15:45', '100:00:00.25', '1999',
    'large', '', '{"a": "7", "b": null, "c": {"d": true}}'),
  (3, 0, 0, 0, 0, 0, 0, '', '', '24-2-29', '', '', '', '', '', '',
    '2024-02-29', '2024-12-30 12:00:00', '2021-01-03 00:00:00', '2037-12-31 23:59:59', 0, 0, 2155, 1, 7, '[]');
INSERT INTO operands (id) VALUES (4);
