// Numbers as text.

export function count(number) {
  return Number.isFinite(number) ? Math.round(number).toLocaleString("en-US") : "–";
}

export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function fixed(number, decimals) {
  if (number === null || Number.isNaN(number)) return "–";
  if (!Number.isFinite(number)) return number > 0 ? "Inf" : "−Inf";
  const text = Math.abs(number) >= 1e9 ? number.toExponential(2) : number.toFixed(decimals);
  return (Number(text) === 0 ? text.replace("-", "") : text).replace(/^-/, "−");
}

/** A value to the place of the third significant digit of `precision`, as in the terminal. */
export function rounded(value, precision = value) {
  if (!Number.isFinite(value) || (value === 0 && !precision)) return fixed(value, 0);
  const decimals = 2 - Math.floor(Math.log10(Math.abs(precision || value)));
  if (decimals > 7 && Math.abs(value) < 1e-3) return value.toExponential(2).replace(/^-/, "−");
  return fixed(value, Math.min(Math.max(decimals, 0), 9));
}

export function percent(probability) {
  return `${Number((100 * probability).toFixed(10))}%`;
}

export function tickLabel(value) {
  const short = Number(value.toPrecision(12));
  const isExtreme = short !== 0 && (Math.abs(short) >= 1e6 || Math.abs(short) < 1e-4);
  return (isExtreme ? short.toExponential().replace("+", "") : String(short)).replace(/^-/, "−");
}

export function shortened(text, longest) {
  if (text.length <= longest) return text;
  // Labels may differ at either end.
  const half = Math.floor(longest / 2);
  return `${text.slice(0, longest - half - 1)}…${text.slice(-half)}`;
}
