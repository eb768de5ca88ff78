CREATE TABLE plans (
	customer   text,
	meter      text,
	included   bigint NOT NULL CHECK (included >= 0),
	unit_price numeric(12,6) NOT NULL CHECK (unit_price >= 0),
	PRIMARY KEY (customer, meter)
);

CREATE TABLE events (
	customer text NOT NULL CHECK (customer <> ''),
	meter    text NOT NULL CHECK (meter <> ''),
	quantity bigint NOT NULL CHECK (quantity > 0),
	used_at  timestamptz NOT NULL CHECK (used_at >= '2000-01-01')
) WITH (append_only = true);

CREATE DYNAMIC TABLE monthly_usage AS
	SELECT customer, meter, to_char(used_at, 'YYYY-MM') AS month, sum(quantity) AS used
	FROM events
	GROUP BY 1, 2, 3;

-- Usage without a plan has no amount yet. It gets one when the plan arrives.
CREATE DYNAMIC TABLE invoice_lines WITH (freshness = '1 minute') AS
	SELECT customer, meter, month, used, round(greatest(used - included, 0) * unit_price, 2) AS amount
	FROM monthly_usage LEFT JOIN plans USING (customer, meter);

CREATE INDEX ON invoice_lines (customer);
