// Formatting of numbers and text. A null number is formatted as the empty string.

const replaceMinusSign = (text) => text.replace(/^-/, "−");

export const formatCount = (count) => (count === null ? "" : count.toLocaleString("en"));

/** Format `value` with `digits` decimals. Rounding twice removes the sign of a negative zero. */
export function formatFixed(value, digits = 2) {
  return value === null ? "" : replaceMinusSign(Number(value.toFixed(digits)).toFixed(digits));
}

/** Format `value` with 3 significant digits, or in exponential notation below 1e-4. */
export function formatNumber(value) {
  if (value === null) return "";
  const isTiny = value !== 0 && Math.abs(value) < 1e-4;
  return replaceMinusSign(isTiny ? value.toExponential(0) : String(Number(value.toPrecision(3))));
}

/** Apply `format`, and prefix a plus sign to a positive `value` that does not round to zero. */
export function formatSigned(value, format = formatFixed) {
  const text = format(value);
  return value > 0 && /[1-9]/.test(text) ? `+${text}` : text;
}

export function formatInterval(low, high, format = formatNumber) {
  return low === null || high === null ? "" : `${format(low)} to ${format(high)}`;
}

export const truncateText = (text, maxLength) => (text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text);
