// Follows the database and the address, and draws what surrounds the views.

import { setLive, watch } from "./api.js";
import { byId, emptyNote, errorNote, html, render } from "./dom.js";
import { bytes, count } from "./format.js";
import { showGraph } from "./graph.js";
import "./query.js";
import { badge, figureOf, healths, icon, linkTo, stateOf } from "./status.js";
import { hideTable, showTable } from "./table.js";

const groups = { "dynamic table": "Dynamic tables", table: "Tables", view: "Views" };
const filter = byId("filter"), live = byId("live");
/** @type {import("./api.js").Overview | undefined} */
let overview;

function draw() {
	const address = new URLSearchParams(location.hash.slice(1));
	const isQuery = address.has("query"), selected = address.get("table");
	byId("tables-view").hidden = isQuery;
	byId("query-view").hidden = !isQuery;
	byId("to-tables").ariaCurrent = isQuery ? null : "page";
	byId("to-query").ariaCurrent = isQuery ? "page" : null;
	if (!overview) return;
	drawTotals();
	drawList(selected);
	if (isQuery) return hideTable();
	byId("to-tables").hash = location.hash;
	showTable(selected, overview);
	showGraph(overview.tables, selected);
}

function drawTotals() {
	const byHealth = Map.groupBy(overview.tables, table => table.health);
	render(byId("health"), healths.map(health => byHealth.has(health) && html("li", {}, badge(health, `${byHealth.get(health).length} ${health}`))));
	render(byId("totals"), `version ${count(overview.version)} · ${bytes(overview.disk_bytes)} on disk · ${bytes(overview.cache_bytes)} cached`);
}

/** @param {?string} selected */
function drawList(selected) {
	const wanted = filter.value.trim().toLowerCase();
	const tables = overview.tables.filter(table => table.name.toLowerCase().includes(wanted) || table.health === wanted);
	const byKind = Map.groupBy(tables.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })), table => table.kind);
	const item = table => html("a", { href: linkTo(table.id), title: table.name, "data-key": table.id, "aria-current": table.id === selected && "true" },
		icon(stateOf(table)), html("span", { class: "name" }, table.name), html("span", { class: "unseen" }, table.health), html("span", { class: "figure" }, figureOf(table)));
	render(byId("list"), tables.length === 0 && emptyNote(wanted ? "Nothing matches." : "No tables."),
		Object.entries(groups).map(([kind, title]) => byKind.has(kind) && html("section", { "data-key": kind }, html("h2", {}, title), byKind.get(kind).map(item))));
}

addEventListener("hashchange", () => {
	draw();
	if (!byId("query-view").hidden) byId("sql").focus();
});
filter.addEventListener("input", draw);
filter.addEventListener("keydown", event => event.key === "Enter" && byId("list").querySelector("a")?.click());
byId("list").addEventListener("keydown", event => {
	const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
	if (!step) return;
	event.preventDefault();
	const links = [...byId("list").querySelectorAll("a")];
	links[links.indexOf(event.target) + step]?.focus();
});
byId("skip").addEventListener("click", () => byId(byId("query-view").hidden ? "summary" : "sql").focus());
live.addEventListener("click", () => {
	const isLive = live.ariaPressed !== "true";
	setLive(isLive);
	live.ariaPressed = String(isLive);
	live.textContent = isLive ? "Live" : "Frozen";
});

draw();
watch({
	route: "overview", signal: new AbortController().signal, isCheap: true, mark: () => performance.now(),
	show: answer => {
		overview = answer;
		document.body.classList.remove("stale");
		render(byId("alert"), overview.error && errorNote(`The database is read-only until it is reopened: ${overview.error}`));
		draw();
	},
	fail: failure => {
		document.body.classList.add("stale");
		render(byId("alert"), errorNote(`This page is out of date: ${failure.message}. Trying again…`));
	},
});
