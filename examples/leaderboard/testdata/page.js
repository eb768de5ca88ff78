const assert = require("node:assert/strict");
const { browse } = require("browser");

const board = process.argv[2];
browse(board, {}, async page => {
	const score = async (player, points) => assert.ok((await fetch(board, { method: "POST", body: new URLSearchParams({ player, points }) })).ok);
	const shows = want => page.waitForFunction(want => [...document.querySelectorAll("li")].map(item => item.textContent).join() === want, want);
	await shows("ann: 30");
	await score("<b>bob</b>", 10);
	await shows("ann: 30,<b>bob</b>: 10");
	await score("<b>bob</b>", 25);
	await shows("<b>bob</b>: 35,ann: 30");
});
