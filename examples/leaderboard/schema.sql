CREATE TABLE scores (
	board  text NOT NULL,
	player text NOT NULL CHECK (player <> ''),
	points int NOT NULL
);

CREATE DYNAMIC TABLE top_ten AS
	SELECT board, player, sum(points) AS points,
		row_number() OVER (PARTITION BY board ORDER BY sum(points) DESC, player) AS place
	FROM scores
	GROUP BY board, player
	QUALIFY place <= 10;
