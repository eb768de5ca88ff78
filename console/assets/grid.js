// Draws the rows of a result.

import { emptyNote, html } from "./dom.js";
import { counted } from "./format.js";

/** @typedef {import("./api.js").Result} Result */

const numericType = /^(smallint|integer|bigint|real|double precision|numeric(\(.*\))?)$/;
// Anything longer than a uuid or a timestamp wraps, and shows in full while it has the focus.
const isLong = text => text.length > 40 || text.includes("\n");

/**
 * @param {Result} result
 * @param {number} [sort] makes the headings buttons; the position of the sorted column, negated if descending, or 0
 * @returns {import("./dom.js").Child}
 */
export function grid({ columns, rows }, sort) {
	if (columns.length === 0) return emptyNote("The statement returns no rows.");
	const classes = columns.map(column => numericType.test(column.type) && "number");
	const heading = ({ name, type }, i) => html("th", {
		scope: "col", class: isLong(name) ? "long-name" : classes[i], title: type, "aria-sort": Math.abs(sort) === i + 1 && (sort > 0 ? "ascending" : "descending"),
	}, sort === undefined ? name : html("button", { type: "button", "data-position": i + 1 }, name));
	const cell = (value, i) => html("td", { class: classes[i] },
		value === null ? html("span", { class: "null" }, "NULL") : isLong(value) ? html("div", { class: "long", tabindex: 0 }, value) : value);
	return [
		html("table", {}, html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, rows.map(row => html("tr", {}, row.map(cell))))),
		rows.length === 0 && emptyNote("No rows."),
	];
}

/** @param {Result} result @returns {string} how much of it is shown */
export function extentOf(result) {
	const clipped = result.clipped_cells > 0 ? `, ${counted(result.clipped_cells, "value")} shortened` : "";
	return `${result.more_rows ? "first " : ""}${counted(result.rows.length, "row")}${clipped}`;
}
