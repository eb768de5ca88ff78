const { browse } = require("browser");

const [url, password, path] = process.argv.slice(2);
const options = { viewport: { width: 1440, height: 1000 }, deviceScaleFactor: 1.5, httpCredentials: { username: "deltaloom", password } };
browse(`${url}#table=public.order_lines`, options, async page => {
	await page.getByRole("button", { name: "order_id" }).click();
	await page.selectOption("#measure", "rows_changed");
	await page.mouse.move(0, 0);
	// The chart is full once the first builds have left it.
	await page.locator("#history .place").nth(59).waitFor({ timeout: 120_000 });
	await page.waitForTimeout(3000);
	await page.screenshot({ path });
});
