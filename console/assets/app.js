// Follows the database and the address, and draws what surrounds the views.

import { isLive, overdueAfter, setLive, watch } from "./api.js";
import { byId, errorNote, html, render, warningNote } from "./dom.js";
import { bytes, clock, count } from "./format.js";
import { showGraph } from "./graph.js";
import { showList } from "./list.js";
import "./query.js";
import { badge, healths } from "./status.js";
import { hideTable, showTable } from "./table.js";

const live = byId("live");
/** @type {import("./api.js").Overview | undefined} */
let overview;
let answeredAt;
/** @type {string | undefined} why the overview could not be renewed */
let trouble;

function draw() {
	const address = new URLSearchParams(location.hash.slice(1));
	const isQuery = address.has("query"), selected = address.get("table");
	byId("tables-view").hidden = isQuery;
	byId("query-view").hidden = !isQuery;
	byId("to-tables").ariaCurrent = isQuery ? null : "page";
	byId("to-query").ariaCurrent = isQuery ? "page" : null;
	if (!overview) return;
	drawTotals();
	showList(overview.tables, selected);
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

function drawConnection() {
	const state = !isLive ? "Frozen" : trouble ? "Offline" : overview ? "Live" : "Connecting";
	live.textContent = live.dataset.state = state;
	live.ariaPressed = String(isLive);
	document.body.classList.toggle("offline", Boolean(trouble));
	render(byId("alert"), alertNote());
}

/** @returns {import("./dom.js").Child} */
function alertNote() {
	if (trouble) {
		const outcome = overview ? `This page is out of date, as of ${clock(answeredAt)}` : "Nothing can be shown yet";
		return errorNote(`${outcome}: ${trouble}.${isLive ? " Trying again…" : ""}`);
	}
	if (overview?.error) return errorNote(`The database is read-only for now: ${overview.error}`);
	return overview?.catalog_wait_ms > overdueAfter && warningNote("Definitions and row counts may be out of date: reading them waits for a refresh.");
}

/** @param {string} reason */
function goOffline(reason) {
	trouble = reason;
	drawConnection();
}

addEventListener("hashchange", () => {
	draw();
	if (!byId("query-view").hidden) byId("sql").focus();
	else if (byId("summary").hasChildNodes()) byId("summary").scrollIntoView({ block: "nearest" });
});
byId("skip").addEventListener("click", () => byId(byId("query-view").hidden ? "summary" : "sql").focus());
live.addEventListener("click", () => {
	setLive(!isLive);
	drawConnection();
});

draw();
watch({
	route: "overview", signal: new AbortController().signal, isCheap: true, mark: () => performance.now(),
	show: answer => {
		[overview, answeredAt, trouble] = [answer, Date.now(), undefined];
		drawConnection();
		draw();
	},
	fail: failure => goOffline(failure.message),
	wait: () => goOffline("the database does not answer"),
});
