const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

/**
 * Calls body with a page in headless Chromium. The process fails if body does, if a script of the
 * page throws, if the browser logs an error, or if the page asks for anything from another origin.
 * @param {string} url where the page starts
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page, problems: string[]) => Promise<void>} body
 *   may remove the problems that it expects
 */
exports.browse = async (url, options, body) => {
	const browser = await chromium.launch({
		executablePath: process.env.DELTALOOM_CHROMIUM,
		args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
	});
	const problems = [];
	try {
		const page = await browser.newPage(options);
		page.on("pageerror", error => problems.push(String(error.stack)));
		page.on("console", message => message.type() === "error" && problems.push(`${message.text()} at ${message.location().url}`));
		page.on("request", request => new URL(request.url()).origin !== new URL(url).origin && problems.push(`requested ${request.url()}`));
		await page.goto(url);
		await body(page, problems);
		assert.deepEqual(problems, []);
	} catch (error) {
		console.error(error, problems);
		process.exitCode = 1;
	} finally {
		await browser.close();
	}
};
