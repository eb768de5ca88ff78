// Shows AUDIT, and keeps it current. It can be costly, so it says when it has fallen behind.

import { overdueAfter, watch } from "./api.js";
import { byId, emptyNote, errorNote, html, render, warningNote } from "./dom.js";
import { clock } from "./format.js";
import { icon } from "./status.js";

const frame = byId("audit"), note = byId("audit-note");
let running = new AbortController();
/** @type {{id?: string}} */
let subject = {};
/** @type {{content: () => import("./dom.js").Child, at?: number, mark?: unknown}} */
let shown = { content: () => null };
// currentAt is when the database was last seen to be as the findings describe it.
let mark, currentAt;

/** Audits a table, or without one offers to audit the database. @param {?string} id */
export function showAudit(id) {
	subject = id === null ? {} : { id };
	if (id === null) reset("An audit looks for what makes dynamic tables slow, large or stale.");
	else run();
}

/** @param {unknown} current changes when the database does */
export function markAudit(current) {
	if (mark === shown.mark) currentAt = Date.now();
	mark = current;
	draw(shown);
}

/** @param {string} text */
function reset(text) {
	running.abort();
	draw({ content: () => emptyNote(text) });
}

/** @param {typeof shown} next */
function draw(next) {
	shown = next;
	const isBehind = shown.at && shown.mark !== mark && Date.now() - currentAt > overdueAfter;
	render(note, shown.at && `at ${clock(shown.at)}`);
	render(frame, isBehind && warningNote("The database has changed since. The audit will run again."), shown.content());
}

function run() {
	reset("Auditing…");
	const { signal } = running = new AbortController();
	watch({
		route: "audit", parameters: subject, signal, longestRest: Infinity, mark: () => mark,
		show: ({ rows }, asked) => {
			currentAt = Date.now();
			draw({ content: () => findings(rows), at: currentAt, mark: asked });
		},
		fail: failure => draw({ content: () => errorNote(failure.message) }),
	});
}

/** @param {string[][]} rows of AUDIT */
const findings = rows => rows.length === 0 ? html("p", { class: "finding" }, icon("fresh"), "No findings.") : rows.map(finding);

/** @param {string[]} row of AUDIT */
function finding([object, text, advice]) {
	return html("div", { class: "finding" }, icon("lagging"),
		html("div", {}, html("p", {}, html("strong", {}, object), ": ", text), html("p", { class: "advice" }, advice)));
}

byId("audit-run").addEventListener("click", run);
