// @ts-check
// Numbers as colours on a canvas.

/** @import { Page } from "./page.js" */
/** @typedef {(canvas: HTMLCanvasElement, width: number, height: number, valueAt: (row: number, column: number) => number) => HTMLCanvasElement} Paint */

/** A theme colour as [red, green, blue]. @param {Page} page @param {string} name */
export const channels = (page, name) => [1, 3, 5].map((at) => parseInt(page.colour(name).slice(at, at + 2), 16));

/**
 * Fill a canvas with one pixel a value. Values run from -1 (`below`) through 0 (clear) to 1 (`above`).
 * @param {Page} page @returns {Paint}
 */
export function painter(page, above = "accent", below = "c1") {
  const [positive, negative] = [channels(page, above), channels(page, below)];
  return (canvas, width, height, valueAt) => {
    Object.assign(canvas, { width, height });
    const image = new ImageData(width, height);
    for (let row = 0, at = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        const value = valueAt(row, column);
        for (const channel of value < 0 ? negative : positive) image.data[at++] = channel;
        image.data[at++] = 255 * Math.abs(value);
      }
    }
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas;
  };
}

/**
 * Paint a stripe for each number: orange above zero, blue below, and at full strength from `scale` on.
 * @param {Page} page @param {HTMLCanvasElement} canvas @param {Float32Array | number[]} values @param {number} scale
 */
export function paintStripes(page, canvas, values, scale) {
  return painter(page, "c1", "c0")(canvas, values.length, 1, (_, index) => values[index] / scale);
}
