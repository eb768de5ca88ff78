// Runs AUDIT, which can be costly, once for each time that it is asked.

import { get } from "./api.js";
import { byId, emptyNote, errorNote, html, render } from "./dom.js";
import { clock } from "./format.js";
import { icon } from "./status.js";

const frame = byId("audit"), note = byId("audit-note");
let running = new AbortController();
/** @type {{id?: string}} */
let subject = {};

/** Audits a table, or without one offers to audit the database. @param {?string} id */
export function showAudit(id) {
	subject = id === null ? {} : { id };
	running.abort();
	render(note);
	if (id === null) render(frame, emptyNote("An audit looks for what makes dynamic tables slow, large or stale."));
	else run();
}

async function run() {
	running.abort();
	const { signal } = running = new AbortController();
	render(frame, emptyNote("Auditing…"));
	try {
		const { rows } = await get("audit", subject, signal);
		render(note, `at ${clock(Date.now())}`);
		render(frame, rows.length === 0 ? html("p", { class: "finding" }, icon("fresh"), "No findings.") : rows.map(([object, finding, advice]) =>
			html("div", { class: "finding" }, icon("lagging"), html("div", {}, html("p", {}, html("strong", {}, object), ": ", finding), html("p", { class: "advice" }, advice)))));
	} catch (failure) {
		if (!signal.aborted) render(frame, errorNote(failure.message));
	}
}

byId("audit-run").addEventListener("click", run);
