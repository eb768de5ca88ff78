// Shows AUDIT, and keeps it current. It can be costly, so it says when it has fallen behind.

import { watch } from "./api.js";
import { byId, emptyNote, errorNote, html, render } from "./dom.js";
import { clock } from "./format.js";
import { icon } from "./status.js";

const frame = byId("audit"), note = byId("audit-note");
let running = new AbortController();
/** @type {{id?: string}} */
let subject = {};
/** @type {{at: number, mark: unknown} | undefined} the findings that are shown */
let shown;
let mark;

/** Audits a table, or without one offers to audit the database. @param {?string} id */
export function showAudit(id) {
	subject = id === null ? {} : { id };
	if (id === null) reset("An audit looks for what makes dynamic tables slow, large or stale.");
	else run();
}

/** @param {unknown} current changes when the database does */
export function markAudit(current) {
	mark = current;
	drawNote();
}

function drawNote() {
	render(note, shown && (shown.mark === mark ? "current" : `as of ${clock(shown.at)}`));
}

/** @param {string} text */
function reset(text) {
	running.abort();
	draw(undefined, emptyNote(text));
}

/** @param {typeof shown} findings @param {import("./dom.js").Child} content */
function draw(findings, content) {
	shown = findings;
	drawNote();
	render(frame, content);
}

function run() {
	reset("Auditing…");
	const { signal } = running = new AbortController();
	watch({
		route: "audit", parameters: subject, signal, longestRest: Infinity, mark: () => mark,
		show: ({ rows }, asked) =>
			draw({ at: Date.now(), mark: asked }, rows.length === 0 ? html("p", { class: "finding" }, icon("fresh"), "No findings.") : rows.map(finding)),
		fail: failure => draw(undefined, errorNote(failure.message)),
	});
}

/** @param {string[]} row of AUDIT */
function finding([object, text, advice]) {
	return html("div", { class: "finding" }, icon("lagging"),
		html("div", {}, html("p", {}, html("strong", {}, object), ": ", text), html("p", { class: "advice" }, advice)));
}

byId("audit-run").addEventListener("click", run);
