// @ts-check
// Lists of numbers, and how numbers are written.

const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** @param {number} length */
export const range = (length) => Array.from({ length }, (_, index) => index);
/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** 12,345. @param {number} number */
export const count = (number) => number.toLocaleString("en");
/** 12.3K. @param {number} number */
export const brief = (number) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
/** A learning rate. @param {number} value */
export const rate = (value) => (value && value < 1e-5 ? value.toExponential(0) : String(significant(value, 2)));
/** Rounded to so many figures. @param {number} value @param {number} figures */
export const significant = (value, figures) => Number(value.toPrecision(figures));
/** With a true minus sign, and never −0. @param {number} value */
export const fixed = (value, digits = 2) => value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
/** With a plus sign too. @param {number} value */
export const signed = (value, digits = 2) => fixed(value, digits).replace(/^(?=.*[1-9])(?!−)/, "+");

/**
 * A probability or a share, which never reads as 0% or 100% unless it is: 42%, 4.2%, 0.42%, <0.01%, 99.8%.
 * It has at least `digits` decimals, and at most `finest`.
 * @param {number} share @param {{ digits?: number, finest?: number }} options
 */
export function percent(share, { digits = 0, finest = 2 } = {}) {
  const value = 100 * share;
  if (!Number.isFinite(value)) return "–";
  if (value === 0 || share === 1) return `${fixed(value, digits)}%`;
  const twoFigures = Math.min(finest, 1 - Math.floor(Math.log10(Math.abs(value))));
  for (let decimals = Math.max(digits, twoFigures); decimals <= finest; decimals++) {
    const rounded = Number(value.toFixed(decimals));
    if (rounded !== 0 && rounded !== 100) {
      const isExact = !digits && Math.abs(rounded - value) < 1e-9; // 5%, not 5.0%
      return `${isExact ? rounded : fixed(value, decimals)}%`;
    }
  }
  const least = 10 ** -finest;
  return share < 0.5 ? `<${fixed(least, finest)}%` : `>${fixed(share < 1 ? 100 - least : 100, finest)}%`;
}

/** 1.2×10⁻⁷, from its logarithm to base 10, which may be far beyond what a number can hold. @param {number} tens */
export function powerOfTen(tens) {
  const [digits, carry] = (10 ** (tens - Math.floor(tens))).toExponential(1).split("e");
  const exponent = String(Math.floor(tens) + Number(carry));
  return `${digits}×10${exponent.replace(/\d/g, (digit) => RAISED[Number(digit)]).replace("-", "⁻")}`;
}

/** 2 to this power, written out while that is short. @param {number} power */
export function powerOfTwo(power) {
  const tens = power * Math.log10(2);
  if (tens >= 0 && tens < 6) return tens < 1 ? fixed(2 ** power, 1) : count(Math.round(2 ** power));
  return tens < 0 && tens > -4 ? (2 ** power).toPrecision(2) : powerOfTen(tens);
}
