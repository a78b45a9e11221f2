// @ts-check
// A vector as a strip of colour.

/**
 * Paint a stripe for each number: orange above zero, blue below, and at full strength from `scale` on.
 * @param {import("./axes.js").Page} page @param {HTMLCanvasElement} canvas @param {Float32Array | number[]} values @param {number} scale
 */
export function paintStripes(page, canvas, values, scale) {
  canvas.width = values.length;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [above, below] = [page.colour("c1"), page.colour("c0")];
  values.forEach((value, index) => {
    [pen.fillStyle, pen.globalAlpha] = [value < 0 ? below : above, Math.min(1, Math.abs(value) / scale)];
    pen.fillRect(index, 0, 1, 1);
  });
  return canvas;
}
