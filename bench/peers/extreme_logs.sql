-- Makes up four logs of sacct that need much memory. In an empty folder: duckdb < extreme_logs.sql
-- users.txt has two jobs of each of a million users, accounts.txt two of each of a million accounts,
-- array.txt one array of five million, and one-user.txt five million jobs of one user.
COPY (
    SELECT 1000000 + range AS JobID,
           'user' || range * 7919 % 1000000 AS "User",
           strftime(make_timestamp((1700000000 + range * 10) * 1000000), '%Y-%m-%dT%H:%M:%S') AS Submit,
           'COMPLETED' AS State
    FROM range(2000000)
) TO 'users.txt' (FORMAT csv, DELIMITER '|');
COPY (
    SELECT 1000000 + range AS JobID,
           'user' || range % 1000 AS "User",
           strftime(make_timestamp((1700000000 + range * 10) * 1000000), '%Y-%m-%dT%H:%M:%S') AS Submit,
           'COMPLETED' AS State,
           'account' || range * 7919 % 1000000 AS Account
    FROM range(2000000)
) TO 'accounts.txt' (FORMAT csv, DELIMITER '|');
COPY (
    SELECT '1000000_[1-5000000]' AS JobID, 'user0' AS "User", '2023-11-14T22:13:20' AS Submit, 'PENDING' AS State
) TO 'array.txt' (FORMAT csv, DELIMITER '|');
COPY (
    SELECT 1000000 + range AS JobID, 'user0' AS "User", 1700000000 + range AS Submit, Submit + range % 900 AS "Start",
           "Start" + range * 7919 % 7200 AS "End", 'COMPLETED' AS State, 4 AS NCPUS
    FROM range(5000000)
) TO 'one-user.txt' (FORMAT csv, DELIMITER '|');
