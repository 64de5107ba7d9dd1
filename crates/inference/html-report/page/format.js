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
  const text = number.toFixed(decimals);
  return (Number(text) === 0 ? text.replace("-", "") : text).replace(/^-/, "−");
}

/** A figure as the terminal writes it, with a true minus sign or a dash. */
export function typeset(figure) {
  return figure === "-" ? "–" : figure.replace(/^-/, "−");
}

export function percent(probability) {
  return `${Number((100 * probability).toFixed(10))}%`;
}

export function tickLabel(value) {
  const short = Number(value.toPrecision(15));
  const isExtreme = short !== 0 && (Math.abs(short) >= 1e6 || Math.abs(short) < 1e-4);
  return (isExtreme ? short.toExponential().replace("+", "") : String(short)).replace(/^-/, "−");
}

export function shortened(text, longest) {
  if (text.length <= longest) return text;
  // Labels may differ at either end.
  const half = Math.floor(longest / 2);
  return `${text.slice(0, longest - half - 1)}…${text.slice(-half)}`;
}
