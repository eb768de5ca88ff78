// Builds and updates the page. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

/** @param {string} id @returns {HTMLElement} */
export const byId = id => document.getElementById(id);

/** @param {string} tag @param {Attributes} attributes @param {...Child} children @returns {HTMLElement} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {...Child} children @returns {SVGElement} */
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {Element} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (value || value === 0) setAttribute(element, name, String(value));
	}
	element.append(...nodesOf(children));
	return element;
}

/** @param {Element} element @param {string} name @param {string} value */
function setAttribute(element, name, value) {
	// The content security policy allows styles only through the object model.
	if (name === "style") element.style.cssText = value;
	else element.setAttribute(name, value);
}

/** @param {Child[]} children @returns {Node[]} */
function nodesOf(children) {
	return children.flat(Infinity).filter(Boolean).map(child => child instanceof Node ? child : document.createTextNode(child));
}

/**
 * Gives parent these children by changing only what differs, so that focus, selection and scrolling
 * survive. Nodes are paired by data-key, or else in order. Listen for events on parent.
 * @param {Element} parent @param {...Child} children
 */
export function render(parent, ...children) {
	const keyOf = node => `${node.nodeName} ${node.dataset?.key ?? ""}`;
	const spare = Map.groupBy([...parent.childNodes].reverse(), keyOf);
	const wanted = nodesOf(children).map(node => {
		const old = spare.get(keyOf(node))?.pop();
		return old ? update(old, node) : node;
	});
	for (const unused of spare.values()) unused.forEach(node => node.remove());
	let next = parent.firstChild;
	for (const node of wanted) {
		if (node === next) next = node.nextSibling;
		else parent.insertBefore(node, next);
	}
}

/** @param {Node} old @param {Node} model @returns {Node} old */
function update(old, model) {
	if (old.isEqualNode(model)) return old;
	if (old instanceof Text) {
		old.data = model.data;
		return old;
	}
	for (const name of old.getAttributeNames()) {
		if (!model.hasAttribute(name)) old.removeAttribute(name);
	}
	for (const { name, value } of model.attributes) {
		if (old.getAttribute(name) !== value) setAttribute(old, name, value);
	}
	render(old, [...model.childNodes]);
	return old;
}

/** @param {string} text */
export const emptyNote = text => html("p", { class: "empty" }, text);

/** @param {string} text */
export const errorNote = text => html("p", { class: "error" }, text);

/** @param {...Child} content */
export const warningNote = (...content) => html("p", { class: "warning" }, content);

/**
 * Keeps what is typed for the life of the tab. In the address it would reach the history, and shared links.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
export function keepOverReloads(field) {
	const key = `${location.pathname} ${field.id}`;
	try {
		field.value = sessionStorage.getItem(key) ?? "";
		field.addEventListener("input", () => sessionStorage.setItem(key, field.value));
	} catch {
		// The browser is set to store nothing.
	}
}
