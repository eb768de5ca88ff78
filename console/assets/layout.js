// Places a graph in columns, with inputs to the left of their readers and few crossings.

export const nodeWidth = 188, nodeHeight = 52;
const columnGap = 60, rowGap = 12, laneHeight = 4, margin = 18, sweeps = 6;

/**
 * A place in a column: a node, or the lane in which one node's edges pass through.
 * @typedef {{column: number, height: number, y: number, before: Slot[], after: Slot[]}} Slot
 */
/** @typedef {{from: string, to: string, path: string}} Edge */
/** @typedef {{width: number, height: number, places: Map<string, {x: number, y: number}>, edges: Edge[]}} Layout */

/** @param {{id: string, inputs: string[]}[]} nodes every input must be among them @returns {Layout} */
export function layOut(nodes) {
	const read = new Set(nodes.flatMap(node => node.inputs));
	const linked = nodes.filter(node => node.inputs.length > 0 || read.has(node.id));
	const columns = [], slots = new Map(), routes = [];
	const slotAt = (id, column, height) => {
		const key = `${column} ${id}`;
		if (!slots.has(key)) {
			slots.set(key, { column, height, y: 0, before: [], after: [] });
			(columns[column] ??= []).push(slots.get(key));
		}
		return slots.get(key);
	};
	const columnOf = assignColumns(linked);
	const own = new Map(linked.map(({ id }) => [id, slotAt(id, columnOf.get(id), nodeHeight)]));
	for (const { id, inputs } of linked) {
		for (const input of inputs.filter(input => columnOf.get(input) < columnOf.get(id))) {
			const route = [own.get(input)];
			for (let column = columnOf.get(input) + 1; column <= columnOf.get(id); column++) {
				const last = route.at(-1), next = column < columnOf.get(id) ? slotAt(input, column, laneHeight) : own.get(id);
				if (!next.before.includes(last)) {
					next.before.push(last);
					last.after.push(next);
				}
				route.push(next);
			}
			routes.push({ from: input, to: id, route });
		}
	}
	let bottom = arrange(columns.filter(Boolean));

	// Tables that have no edges fill a grid below.
	const loose = nodes.filter(node => !own.has(node.id));
	const perRow = Math.max(columns.length, Math.min(loose.length, 4), 1);
	const top = linked.length > 0 ? bottom + 2 * rowGap : margin;
	loose.forEach(({ id }, i) => {
		own.set(id, { column: i % perRow, y: top + Math.floor(i / perRow) * (nodeHeight + rowGap) + nodeHeight / 2 });
		bottom = own.get(id).y + nodeHeight / 2;
	});
	return {
		width: leftOf(perRow - 1) + nodeWidth + margin,
		height: bottom + margin,
		places: new Map([...own].map(([id, slot]) => [id, { x: leftOf(slot.column), y: slot.y - nodeHeight / 2 }])),
		edges: routes.map(({ from, to, route }) => ({ from, to, path: pathThrough(route) })),
	};
}

/** @param {number} column */
const leftOf = column => margin + column * (nodeWidth + columnGap);

/** @param {{id: string, inputs: string[]}[]} nodes @returns {Map<string, number>} */
function assignColumns(nodes) {
	const inputsOf = new Map(nodes.map(node => [node.id, node.inputs])), columns = new Map();
	const visit = id => {
		if (!columns.has(id)) {
			columns.set(id, 0); // Tables that are renamed while the catalog is read can make a cycle.
			columns.set(id, Math.max(-1, ...inputsOf.get(id).map(visit)) + 1);
		}
		return columns.get(id);
	};
	nodes.forEach(node => visit(node.id));
	return columns;
}

/** Moves each slot towards its neighbours, to and fro. @param {Slot[][]} columns @returns {number} the lowest edge */
function arrange(columns) {
	columns.forEach(column => settle(column, () => []));
	for (let sweep = 0; sweep < sweeps; sweep++) {
		columns.toReversed().forEach(column => settle(column, slot => slot.after));
		columns.forEach(column => settle(column, slot => slot.before));
	}
	const slots = columns.flat();
	const shift = margin - slots.reduce((top, slot) => Math.min(top, slot.y - slot.height / 2), Infinity);
	slots.forEach(slot => slot.y = Math.round(slot.y + shift));
	return slots.reduce((bottom, slot) => Math.max(bottom, slot.y + slot.height / 2), 0);
}

/**
 * Puts a column's slots as near to the middle of their neighbours as they fit: those that would overlap move as one block.
 * @param {Slot[]} column @param {(slot: Slot) => Slot[]} neighboursOf
 */
function settle(column, neighboursOf) {
	for (const slot of column) {
		const neighbours = neighboursOf(slot);
		if (neighbours.length > 0) slot.y = neighbours.reduce((sum, { y }) => sum + y, 0) / neighbours.length;
	}
	column.sort((a, b) => a.y - b.y);
	const blocks = [];
	for (const slot of column) {
		let block = { slots: [slot], top: slot.y - slot.height / 2, height: slot.height + rowGap };
		while (blocks.length > 0 && blocks.at(-1).top + blocks.at(-1).height > block.top) {
			const above = blocks.pop(), slots = [...above.slots, ...block.slots];
			const top = (above.top * above.slots.length + (block.top - above.height) * block.slots.length) / slots.length;
			block = { slots, top, height: above.height + block.height };
		}
		blocks.push(block);
	}
	for (let { slots, top } of blocks) {
		for (const slot of slots) {
			slot.y = top + slot.height / 2;
			top += slot.height + rowGap;
		}
	}
}

/** @param {Slot[]} route @returns {string} an SVG path that ends in an arrowhead */
function pathThrough(route) {
	let path = `M${leftOf(route[0].column) + nodeWidth} ${route[0].y}`;
	route.slice(1).forEach(({ column, y }, i) => {
		const x = leftOf(column), middle = x - columnGap / 2 - 3;
		path += `C${middle} ${route[i].y} ${middle} ${y} ${x - 6} ${y}`;
		path += i + 2 < route.length ? `H${x + nodeWidth}` : "h5m-5-4l5 4-5 4";
	});
	return path;
}
