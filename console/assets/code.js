// Shows SQL and plans. It changes nothing but white space between SQL's tokens, and the unit of sizes.

import { html } from "./dom.js";
import { bytes } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

const tokens = /\s+|--.*|\/\*[^]*?\*\/|[eE]'(?:[^'\\]|\\[^]|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"|(\$\w*\$)[^]*?\1|[\p{L}\d_$.]+|[^]/gu;
const clauses = new Set("select from where group having window order limit union intersect except join left right full inner cross".split(" "));
const keywords = new Set([...clauses, ...("all and as asc between by case desc distinct else end exists filter in interval is lateral like " +
	"natural not null offset on or outer over partition recursive then using values when with").split(" ")]);
const joinWords = new Set("left right full inner cross natural outer".split(" "));

/** Starts each outermost clause on a line of its own. @param {string} sql @returns {Child} */
export function sqlBlock(sql) {
	const parts = sql.match(tokens) ?? [];
	let depth = 0;
	const startsClause = i => {
		const [before, word, next] = [i - 2, i, i + 1].map(at => parts[at]?.toLowerCase());
		return depth === 0 && clauses.has(word) && next !== "(" && !joinWords.has(before) && !["distinct", "within", "as"].includes(before);
	};
	return html("pre", {}, parts.map((part, i) => {
		depth += (part === "(") - (part === ")");
		if (part.trim() === "") return startsClause(i + 1) ? "\n" : part;
		if (keywords.has(part.toLowerCase())) return html("span", { class: "keyword" }, part);
		return /^([eE]?'|\d)/.test(part) ? html("span", { class: "literal" }, part) : part;
	}));
}

/** @param {string[]} lines of EXPLAIN @returns {Child} */
export function planBlock(lines) {
	return html("div", { class: "plan" }, lines.map(line => {
		const [, indent, arrow, text, size] = line.match(/^( *)(-> +)?([^]*?)(?: \((\d+) bytes\))?$/);
		const [, operator, rest] = text.match(/^(\S*)([^]*)$/);
		const isOperator = arrow || indent === "";
		return html("div", { class: isOperator ? "operator" : "property", style: `margin-left: ${(arrow || indent.length <= 2 ? indent.length : indent.length - 2) / 2}ch` },
			arrow && html("span", { class: "note" }, "└ "), isOperator ? [html("span", { class: "keyword" }, operator), rest] : text,
			size && [" ", html("span", { class: "size", title: `${size} bytes` }, bytes(Number(size)))]);
	}));
}
