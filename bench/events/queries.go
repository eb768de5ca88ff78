package main

const schema = `
	CREATE TABLE users (id uuid PRIMARY KEY, country text, plan text);
	CREATE TABLE events (
		id uuid PRIMARY KEY, user_id uuid, tenant text, kind text, url text, props jsonb,
		amount numeric(12, 2), latency_ms int, seen_at timestamptz)`

// eventFields can be compared as text, which props cannot: DuckDB keeps JSON as it was written.
const eventFields = "id, user_id, tenant, kind, url, props->>'browser', props->>'screen', props->>'campaign', amount, latency_ms, seen_at"

// query has the same text for both systems.
type query struct {
	name, title, text string
	// compared is what to select from the result for comparing it, if not every column.
	compared string
}

const byCountry = "by_country"

var queries = []query{
	{name: "by_user", title: "Sum, min and max by user", text: `
		SELECT user_id, count(*) AS events, sum(amount) AS total, min(seen_at) AS first_seen, max(seen_at) AS last_seen
		FROM events GROUP BY user_id`},
	{name: "latest", title: "Latest event of each user", compared: eventFields, text: `
		SELECT DISTINCT ON (user_id) * FROM events ORDER BY user_id, seen_at DESC, id`},
	{name: byCountry, title: "Join to users, summed by country", text: `
		SELECT u.country, count(*) AS events, sum(e.amount) AS total
		FROM events e JOIN users u ON u.id = e.user_id GROUP BY u.country`},
	{name: "hourly", title: "Hourly roll-up", text: `
		SELECT date_trunc('hour', seen_at) AS hour, tenant, kind, count(*) AS events, sum(amount) AS total
		FROM events GROUP BY 1, 2, 3`},
	{name: "daily_users", title: "Distinct users by day", text: `
		SELECT date_trunc('day', seen_at) AS day, count(DISTINCT user_id) AS users FROM events GROUP BY 1`},
	{name: "by_json", title: "Group by JSON fields", text: `
		SELECT props->>'browser' AS browser, props->>'campaign' AS campaign, count(*) AS events, sum(amount) AS total
		FROM events GROUP BY 1, 2`},
	{name: "by_url", title: "Filter on URLs", text: `
		SELECT id, user_id, url, seen_at FROM events WHERE url LIKE '%/catalog/7/%'`},
}
