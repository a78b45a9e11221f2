// Arrays from numpy: `array.at(layer, item, 0)` reads one number, `array.row(layer, item)` a run.

const TYPES = {
  uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array,
  uint32: Uint32Array, int32: Int32Array, float32: Float32Array,
};

class Grid {
  constructor(values, shape) {
    this.values = values;
    this.shape = shape;
    this.strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
  }

  offset(indices) {
    return indices.reduce((sum, index, axis) => sum + index * this.strides[axis], 0);
  }

  at(...indices) {
    return this.values[this.offset(indices)];
  }

  row(...indices) {
    const start = this.offset(indices);
    return this.values.subarray(start, start + this.strides[indices.length - 1]);
  }
}

/** A fresh copy of a kernel's buffer, or of base64 text from a saved page. */
export function bytesOf(source) {
  if (typeof source !== "string") {
    const view = ArrayBuffer.isView(source) ? source : new DataView(source);
    return new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  }
  const text = atob(source);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export function unpack(value) {
  if (Array.isArray(value)) return value.map(unpack);
  if (value === null || typeof value !== "object") return value;
  if (value.$array) return new Grid(new TYPES[value.$array](bytesOf(value.bytes).buffer), value.shape);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpack(item)]));
}

/** Unpacked data with an amendment from amendments.py. What is unchanged is shared, not copied. */
export function amended(old, amendment) {
  if (!amendment) return old;
  if ("with" in amendment) return amendment.with;
  const { parts, more, shape, at, values } = amendment;
  if (parts) {
    const fresh = Array.isArray(old) ? [...old, ...more] : { ...old };
    for (const [key, part] of Object.entries(parts)) fresh[key] = amended(old[key], part);
    return fresh;
  }
  const grown = new Grid(new old.values.constructor(shape.reduce((a, b) => a * b)), shape);
  for (let row = 0; row < shape[0]; row++) grown.values.set(old.row(row), grown.offset([row]));
  at.values.forEach((place, index) => { grown.values[place] = values.values[index]; });
  return grown;
}

export function gunzip(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text();
}
