// Draws a table's refreshes as bars, and describes the one that is pointed at or else the latest.

import { byId, emptyNote, html, render } from "./dom.js";
import { clock, count, counted, duration, shortCount } from "./format.js";

/** @typedef {import("./api.js").Refresh} Refresh */

const fewestPlaces = 30;

const frame = byId("history"), measure = byId("measure");
/** @type {Refresh[]} */
let history = [];
/** The start of the refresh that is described. */
let pointed;

/** @param {Refresh[]} refreshes oldest first */
export function showHistory(refreshes) {
	history = refreshes;
	if (history.length === 0) return render(frame, emptyNote("No refresh is on record."));
	const spell = measure.value === "duration_ms" ? duration : shortCount;
	const top = roundUp(Math.max(...history.map(refresh => refresh[measure.value])));
	const described = history[pointedIndex()];
	render(frame,
		html("div", { class: "axis", "aria-hidden": "true" }, [top, top / 2, 0].map(value => html("span", {}, value === 0 ? "0" : spell(value)))),
		html("div", { class: "bars", "aria-hidden": "true", style: `grid-template-columns: repeat(${Math.max(history.length, fewestPlaces)}, 1fr)` }, history.map(refresh =>
			html("span", { class: refresh.start === pointed ? "place pointed" : "place", "data-start": refresh.start },
				html("span", { class: `bar ${kindOf(refresh)}`, style: `height: ${(100 * refresh[measure.value] / top).toFixed(1)}%` })))),
		html("p", { class: "legend" },
			html("span", { class: "since" }, `since ${clock(history[0].start)}`),
			["incremental", "full", "failed"].map(kind => html("span", {}, html("span", { class: `bar ${kind}` }), kind))),
		html("p", { class: "caption", "aria-live": pointed && "polite" }, describe(described)));
}

/** @param {Refresh} refresh */
const kindOf = refresh => ["failed", "canceled"].includes(refresh.status) ? "failed" : refresh.mode;

function pointedIndex() {
	const index = history.findIndex(refresh => refresh.start === pointed);
	return index < 0 ? history.length - 1 : index;
}

/** @param {number} value @returns {number} a round number that is no less */
function roundUp(value) {
	if (value === 0) return 2;
	const unit = 10 ** Math.floor(Math.log10(value));
	return unit * (unit === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10]).find(digit => digit * unit >= value || digit === 10);
}

/** @param {Refresh} refresh @returns {import("./dom.js").Child} */
function describe(refresh) {
	const outcome = refresh.status === "succeeded" ? refresh.mode : refresh.status;
	const why = refresh.error || (refresh.mode === "full" && refresh.reason);
	return [
		html("strong", {}, `${clock(refresh.start)} ${outcome}, ${duration(refresh.duration_ms)}`),
		` · read ${counted(refresh.rows_read, "row")}, changed ${count(refresh.rows_changed)} · started by ${refresh.started_by}`, why && ` · ${why}`,
	];
}

/** @param {string | undefined} start */
function point(start) {
	if (start === pointed) return;
	pointed = start;
	showHistory(history);
}

measure.addEventListener("change", () => showHistory(history));
frame.addEventListener("pointermove", event => point(event.target.closest(".place")?.dataset.start));
frame.addEventListener("pointerleave", () => point(undefined));
frame.addEventListener("blur", () => point(undefined));
frame.addEventListener("keydown", event => {
	const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
	if (!step || history.length === 0) return;
	event.preventDefault();
	point(history[Math.min(Math.max(pointedIndex() + step, 0), history.length - 1)].start);
});
