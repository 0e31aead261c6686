// Numbers and times as people read them. Times are in the browser's zone.

/** The server tells its time in whole seconds, and the answer takes a while. */
const TOLERATED_CLOCK_ERROR_MILLISECONDS = 5000;
let clockError = 0;

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const DAY_AND_TIME = /** @type {const} */ ({
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});
const thisYear = new Intl.DateTimeFormat("en-GB", DAY_AND_TIME);
const anotherYear = new Intl.DateTimeFormat("en-GB", { ...DAY_AND_TIME, year: "numeric" });
const complete = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "long" });

/** @type {(value: number) => string} */
export const count = (value) => whole.format(value);

/** @type {(value: number) => string} */
export const compact = (value) => short.format(value);

/** @type {(value: number, noun: string) => string} */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} time */
export function moment(time) {
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? thisYear : anotherYear).format(date);
}

/** @type {(time: string) => string} */
export const fullMoment = (time) => complete.format(new Date(time));

/**
 * Makes "ago" and "in" follow the server's clock where the browser's is wrong.
 * @param {number} milliseconds
 */
export function setServerTime(milliseconds) {
  const difference = milliseconds - Date.now();
  clockError = Math.abs(difference) > TOLERATED_CLOCK_ERROR_MILLISECONDS ? difference : 0;
}

/** @type {(time: string) => number} */
export const secondsSince = (time) => (Date.now() + clockError - Date.parse(time)) / 1000;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const rounded = Math.round(seconds);
  const [large, largeUnit, small, smallUnit] =
    rounded < 3600
      ? [Math.floor(rounded / 60), "min", rounded % 60, "s"]
      : [Math.floor(rounded / 3600), "h", Math.floor((rounded % 3600) / 60), "min"];
  return small ? `${large} ${largeUnit} ${small} ${smallUnit}` : `${large} ${largeUnit}`;
}

/**
 * As in "3 min ago" and "in 2 h".
 * @param {string} time
 */
export function relative(time) {
  const past = secondsSince(time);
  const seconds = Math.round(Math.abs(past));
  if (seconds < 1) return "now";
  let length = plural(Math.floor(seconds / 86400), "day");
  if (seconds < 60) length = `${seconds} s`;
  else if (seconds < 3600) length = `${Math.floor(seconds / 60)} min`;
  else if (seconds < 2 * 86400) length = `${Math.floor(seconds / 3600)} h`;
  return past > 0 ? `${length} ago` : `in ${length}`;
}

/**
 * Whether the texts hold every word of a search, ignoring case and accents, so that "zaci" finds "Žáci".
 * @param {string} search
 * @param {(string | null | undefined)[]} texts
 */
export function matches(search, ...texts) {
  if (!search) return true;
  const all = fold(texts.join("\n"));
  return fold(search)
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** @type {(text: string) => string} */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
