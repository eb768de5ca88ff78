package main

// The tables, in the order in which a batch holds their files.
const (
	people = iota
	auctions
	bids
	tableCount
)

// DuckDB gets no keys, whose indexes would only slow it.
var tables = [tableCount]struct{ name, columns, key string }{
	people:   {"people", "id bigint NOT NULL, name text, region text, joined_at timestamp", ", PRIMARY KEY (id)"},
	auctions: {"auctions", "id bigint NOT NULL, seller bigint, category int, reserve bigint, opened_at timestamp", ", PRIMARY KEY (id)"},
	bids:     {"bids", "id bigint NOT NULL, auction bigint, bidder bigint, price bigint, placed_at timestamp", ""},
}

// query is run with the same text in both systems. Its orders are total, so that it has one answer.
type query struct{ name, columns, text string }

var queries = []query{
	{
		name:    "join: bids that meet the reserve, with their seller",
		columns: "bid, auction, price, seller, region",
		text: `SELECT b.id AS bid, b.auction, b.price, p.name AS seller, p.region
			FROM bids b JOIN auctions a ON a.id = b.auction JOIN people p ON p.id = a.seller
			WHERE b.price >= a.reserve AND a.category < 5`,
	},
	{
		name:    "windowed aggregate: bids by minute and auction",
		columns: "window_start, auction, bid_count, turnover, highest",
		text: `SELECT date_trunc('minute', placed_at) AS window_start, auction,
				count(*) AS bid_count, sum(price) AS turnover, max(price) AS highest
			FROM bids GROUP BY 1, 2`,
	},
	{
		name:    "top-N: each auction's three highest bids",
		columns: "auction, place, bidder, price",
		text: `SELECT auction, row_number() OVER (PARTITION BY auction ORDER BY price DESC, id) AS place, bidder, price
			FROM bids QUALIFY place <= 3`,
	},
	{
		name:    "dedupe: each bidder's last bid on an auction",
		columns: "auction, bidder, price, placed_at",
		text: `SELECT auction, bidder, price, placed_at
			FROM bids QUALIFY row_number() OVER (PARTITION BY auction, bidder ORDER BY id DESC) = 1`,
	},
}

// answerQuery reads the table named result, each row as one text.
func (q query) answerQuery() string { return "SELECT concat_ws('|', " + q.columns + ") FROM result" }
