// Spells quantities.

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = n => whole.format(n);

/** @param {number} n */
export const shortCount = n => compact.format(n);

/** @param {number} n @param {string} noun @param {(n: number) => string} spell */
export const counted = (n, noun, spell = count) => `${spell(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n @param {[number, string][]} units from the largest down */
function inUnits(n, units) {
	const [size, unit] = units.find(([size]) => n >= size) ?? units.at(-1);
	return `${short.format(n / size)} ${unit}`;
}

/** @param {number} n */
export const bytes = n => inUnits(n, [[2 ** 40, "TB"], [2 ** 30, "GB"], [2 ** 20, "MB"], [2 ** 10, "kB"], [1, "B"]]);

/** @param {number} ms */
export const duration = ms => inUnits(ms, [[864e5, "d"], [36e5, "h"], [6e4, "min"], [1000, "s"], [1, "ms"]]);

/** @param {string | number} moment */
export const clock = moment => new Date(moment).toLocaleTimeString("en-GB");
