// SPDX-License-Identifier: MIT
'use strict';
const LEVEL_HEIGHT = 20, NARROWEST = 0.001, NARROWEST_PARENT = 0.004;
const flame = document.getElementById('flame'), find = document.getElementById('find');
const reset = document.getElementById('reset'), detail = document.getElementById('detail');
const table = document.getElementById('functions');
const names = Array.from(document.getElementById('names').children, item => item.textContent);

// The calls come in the order of a walk, each with its depth.
const stack = [], costliest = new Map();
for (const [depth, name, total, self, count] of JSON.parse(flame.dataset.calls)) {
	const parent = stack[depth - 1];

	stack[depth] = { name: names[name], depth, total, self, count, parent, children: [] };
	if (!parent)
		continue;
	parent.children.push(stack[depth]);
	if (!costliest.has(names[name]) || costliest.get(names[name]).total < total)
		costliest.set(names[name], stack[depth]);
}
const root = stack[0];
let zoomed = root;

function time(ns) {
	const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'us']].find(([s]) => ns >= s) || [];

	return unit ? `${(ns / size).toFixed(2)} ${unit}` : `${ns} ns`;
}

function describe(call) {
	const share = (100 * call.total / (root.total || 1)).toFixed(2);
	const more = call.parent ? `, self ${time(call.self)}, ${call.count} calls` : '';

	return `${call.name}: ${time(call.total)} (${share}%)${more}`;
}

function colour(name) {
	let hash = 0;

	for (const letter of name)
		hash = (hash * 31 + letter.codePointAt(0)) % 9973;
	return `hsl(${12 + hash % 40} 90% ${64 + hash % 13}%)`;
}

function matches(name) {
	return name.toLowerCase().includes(find.value.toLowerCase());
}

function box(call, left, width) {
	const element = document.createElement('button');

	element.textContent = call.name;
	element.title = describe(call);
	element.classList.toggle('outer', call.depth < zoomed.depth);
	element.classList.toggle('found', find.value !== '' && matches(call.name));
	Object.assign(element.style, {
		left: `${100 * left}%`,
		width: `${100 * width}%`,
		top: `${call.depth * LEVEL_HEIGHT}px`,
		background: colour(call.name),
	});
	element.onclick = () => draw(call);
	element.onmouseenter = element.onfocus = () => detail.textContent = element.title;
	return element;
}

function draw(focus) {
	const boxes = document.createDocumentFragment(), pending = [[focus, 0, 1]];
	let deepest = 0;

	zoomed = focus;
	reset.disabled = focus === root;
	for (let call = focus.parent; call; call = call.parent)
		boxes.append(box(call, 0, 1));
	while (pending.length) {
		let [call, left, width] = pending.pop();

		boxes.append(box(call, left, width));
		deepest = Math.max(deepest, call.depth);
		for (const child of width >= NARROWEST_PARENT ? call.children : []) {
			width = child.total / focus.total;
			if (width >= NARROWEST)
				pending.push([child, left, width]);
			left += width;
		}
	}
	flame.replaceChildren(boxes);
	flame.style.height = `${(deepest + 1) * LEVEL_HEIGHT}px`;
}

// Numbers sort largest first and text from A, until a second click turns the order round.
function sortBy(heading) {
	const rows = Array.from(table.tBodies[0].rows), column = heading.cellIndex;
	const numeric = rows.length > 0 && 'value' in rows[0].cells[column].dataset;
	const rising = heading.hasAttribute('aria-sort') ?
		heading.getAttribute('aria-sort') === 'descending' : !numeric;
	const key = row => numeric ? +row.cells[column].dataset.value : row.cells[column].textContent;

	rows.sort((a, b) => ((key(a) > key(b)) - (key(a) < key(b))) * (rising ? 1 : -1));
	for (const other of heading.parentNode.cells)
		other.removeAttribute('aria-sort');
	heading.setAttribute('aria-sort', rising ? 'ascending' : 'descending');
	rows.forEach(row => table.tBodies[0].append(row));
}

for (const heading of table.tHead.rows[0].cells)
	heading.onclick = () => sortBy(heading);
for (const { cells: [cell] } of table.tBodies[0].rows) {
	const call = costliest.get(cell.textContent);

	if (!call)
		continue;
	cell.className = 'zooms';
	cell.onclick = () => {
		draw(call);
		reset.scrollIntoView({ block: 'nearest' });
	};
}
reset.onclick = () => draw(root);
find.oninput = () => {
	for (const row of table.tBodies[0].rows)
		row.hidden = !matches(row.cells[0].textContent);
	draw(zoomed);
};
draw(root);
