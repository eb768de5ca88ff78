// The query box.

import { query } from "./api.js";
import { byId, emptyNote, html, keepOverReloads, render, warningNote } from "./dom.js";
import { duration } from "./format.js";
import { extentOf, grid } from "./grid.js";

const box = byId("sql"), cancel = byId("cancel");
/** @type {AbortController | undefined} */
let running;

async function run() {
	if (!box.value.trim()) {
		box.value = box.placeholder;
		box.dispatchEvent(new Event("input"));
	}
	const sql = box.value;
	running?.abort();
	const own = running = new AbortController();
	cancel.disabled = byId("result-card").hidden = false;
	show("running…", emptyNote("Running…"));
	let outcome;
	try {
		const result = await query(sql, own.signal);
		outcome = [`${extentOf(result)} in ${duration(result.duration_ms)}`, result.warnings?.map(text => warningNote(`Warning: ${text}`)), grid(result)];
	} catch (failure) {
		outcome = own.signal.aborted ? ["canceled", emptyNote("The query was canceled.")] : ["failed", explain(failure, sql)];
	}
	if (running !== own) return;
	if (document.activeElement === cancel) box.focus();
	cancel.disabled = true;
	show(...outcome);
	byId("result").scrollTo(0, 0);
	byId("result-card").scrollIntoView({ block: "nearest" });
}

/** @param {string} note @param {...import("./dom.js").Child} content */
function show(note, ...content) {
	render(byId("result-note"), note);
	render(byId("result"), content);
}

/** @param {import("./api.js").Failure} failure @param {string} sql @returns {HTMLElement} */
function explain({ message, code, hint, line, column }, sql) {
	const context = 60;
	const characters = [...sql.split("\n")[line - 1] ?? ""];
	const before = characters.slice(Math.max(column - 1 - context, 0), column - 1).join("");
	const [, word, after] = characters.slice(column - 1, column + context).join("").match(/^([\p{L}\d_]+|[^]?)([^]*)$/u);
	return html("div", { class: "error" },
		html("p", {}, html("strong", {}, message), code && ` (SQLSTATE ${code})`),
		line && html("pre", {}, html("span", { class: "note" }, `Line ${line}, column ${column}: `), before, html("mark", {}, word || " "), after),
		hint && html("p", {}, `Hint: ${hint}`));
}

keepOverReloads(box);
byId("run").addEventListener("click", run);
cancel.addEventListener("click", () => running.abort());
box.addEventListener("keydown", event => {
	if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
	event.preventDefault();
	run();
});
