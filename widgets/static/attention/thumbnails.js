// Every map of a model on one canvas, all on one scale: the square root of the weight.

import { range } from "../frame/numbers.js";
import { channels } from "../frame/paint.js";
import { FULL } from "./side.js";

const GAP = 1.5; // around each thumbnail, as the margin of a cell in view.css
const SHADES = 256;

/** Pixels from the background's colour to the accent, each as one 32-bit number. */
function shades(page, background) {
  const [from, to] = [channels(page, background), channels(page, "accent")];
  const mixed = (shade) => from.map((value, index) => value + ((to[index] - value) * shade) / (SHADES - 1));
  return new Uint32Array(Uint8ClampedArray.from(range(SHADES).flatMap((shade) => [...mixed(shade), 255])).buffer);
}

/** For each pixel along one axis, the run of a map's rows or columns that it covers. */
function coverage(side, role, pixels) {
  const units = side.filtered(role);
  const perUnit = side.maps.shape[2] / side.units.length;
  const [first, length] = [units[0].at * perUnit, units.length * perUnit];
  const edge = (pixel) => Math.floor(first + (pixel * length) / pixels);
  const starts = Int32Array.from(range(pixels), edge);
  return [starts, starts.map((start, pixel) => Math.max(start + 1, edge(pixel + 1)))];
}

/** `wide` and `tall` are a cell's size. A pixel shows the largest weight under it, so that thin lines survive. */
export function paintThumbnails(page, canvas, side, { columns, wide, tall }) {
  const scale = Math.min(2, Math.ceil(devicePixelRatio));
  const [cellWidth, cellHeight, gap] = [wide * scale, tall * scale, 2 * GAP * scale];
  const image = new ImageData(columns * cellWidth, side.layers * cellHeight);
  const pixels = new Uint32Array(image.data.buffer);
  const [[tops, bottoms], [lefts, rights]] = [coverage(side, 0, cellHeight - gap), coverage(side, 1, cellWidth - gap)];
  const [ofHeads, ofSummaries] = [shades(page, "paper"), shades(page, "soft")];
  const [size, stride] = [side.maps.shape[2], image.width];

  function paint(values, colours, corner) {
    for (let y = 0; y < tops.length; y++) {
      for (let x = 0; x < lefts.length; x++) {
        let most = 0;
        for (let row = tops[y]; row < bottoms[y]; row++) {
          for (let key = lefts[x]; key < rights[x]; key++) most = Math.max(most, values[row * size + key]);
        }
        pixels[corner + y * stride + x] = colours[Math.round((SHADES - 1) * Math.sqrt(most / FULL))];
      }
    }
  }
  for (const layer of range(side.layers)) {
    for (const column of range(columns)) {
      const corner = (layer * cellHeight + (gap >> 1)) * stride + column * cellWidth + (gap >> 1);
      paint(side.maps.row(layer, column), column < side.heads ? ofHeads : ofSummaries, corner);
    }
  }
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
