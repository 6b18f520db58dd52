// Numbers, times and long texts, as a person reads them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;
export const memories = (value) => count(value, "memory", "memories");
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const day = (time) => DAY.format(new Date(time));
export const minute = (time) => MINUTE.format(new Date(time));
