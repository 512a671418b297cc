// Numbers, times and names, in words.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const CENTS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const MINUTE = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const UNITS = [
  [86_400, "d"],
  [3_600, "h"],
  [60, "m"],
];

export const compact = (number) => COMPACT.format(number);
export const whole = (number) => number.toLocaleString("en");
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const day = (at) => DAY.format(at * 1000);
export const minute = (at) => MINUTE.format(at * 1000);
export const folderName = (path) => path?.split("/").findLast(Boolean) ?? "No project";
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const relative = (text, folder) =>
  folder && text.startsWith(`${folder}/`) ? text.slice(folder.length + 1) : text;
export const firstLine = (text) => text.trimStart().split("\n", 1)[0].slice(0, 300);

export function dollars(amount) {
  if (amount == null) return "unknown";
  return amount > 0 && amount < 0.005 ? "<$0.01" : CENTS.format(amount);
}

export function clock(at) {
  const isToday = new Date(at * 1000).toDateString() === new Date().toDateString();
  return isToday ? TIME.format(at * 1000) : `${day(at)} ${minute(at)}`;
}

export function age(at) {
  const seconds = Date.now() / 1000 - at;
  const [size, unit] = UNITS.find(([each]) => seconds >= each) ?? [];
  return size ? `${Math.floor(seconds / size)}${unit}` : "now";
}

export function duration(seconds) {
  if (seconds < 60) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))}s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes}m`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
}

export const shellWord = (text) =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;

/** Whether each word of the query occurs in one of the fields, in any case. */
export function matches(query, ...fields) {
  const text = fields.join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
