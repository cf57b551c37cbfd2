// WebAssembly's binary encoding, as far as thumb.mjs needs it. Code is nested arrays of bytes.
// Every value is a 32-bit word, and a branch names the label of a block or loop around it.
const unsigned = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...unsigned(n >>> 7)]);
const signed = (n) => (n >= -64 && n < 64 ? [n & 127] : [(n & 127) | 128, ...signed(n >> 7)]);
const list = (items) => [unsigned(items.length), items];

/** An operand is code, or a number. */
const value = (x) => (typeof x === 'number' ? [0x41, signed(x | 0)] : x);
const binary = (opcode) => (...operands) => operands.map(value).reduce((a, b) => [a, b, opcode]);
export const [equal, differ, less, below, atLeastUnsigned] = [0x46, 0x47, 0x48, 0x49, 0x4f].map(binary);
export const [add, sub, mul] = [0x6a, 0x6b, 0x6c].map(binary);
export const [and, or, xor, shl, sar, shr] = [0x71, 0x72, 0x73, 0x74, 0x75, 0x76].map(binary);
export const not = (a) => xor(a, -1);
export const isZero = (a) => [a, 0x45];
export const lowestBit = (a) => [a, 0x68];
export const countBits = (a) => [a, 0x69];

export const local = (number) => [0x20, number];
export const set = ([, number], x) => [value(x), 0x21, number];
export const call = (number, ...operands) => [operands.map(value), 0x10, number];

const scope = (opcode) => (label, ...body) => [opcode, 0x40, { label, body }, 0x0b];
export const block = scope(0x02);
export const loop = scope(0x03);
export const when = (test, ...body) => [test, scope(0x04)(null, body)];
export const go = (label) => [0x0c, label];
export const goIf = (test, label) => [test, 0x0d, label];
export const goBy = (index, labels) => [index, 0x0e, list(labels), labels[0]];

export const [WORD, SIGNED_BYTE, BYTE, SIGNED_HALF, HALF] = [0x28, 0x2c, 0x2d, 0x2e, 0x2f];
export const [STORE_WORD, STORE_BYTE, STORE_HALF] = [0x36, 0x3a, 0x3b];
export const load = (opcode, at, offset = 0) => [value(at), opcode, 0, unsigned(offset)];
export const store = (opcode, at, x, offset = 0) => [value(at), load(opcode, x, offset)];

function flatten(code, labels = [], bytes = []) {
  for (const part of code) {
    if (typeof part === 'number') bytes.push(part);
    else if (typeof part === 'string') bytes.push(...unsigned(labels.indexOf(part)));
    else if (Array.isArray(part)) flatten(part, labels, bytes);
    else flatten(part.body, [part.label, ...labels], bytes);
  }
  return bytes;
}

const sized = (code) => list(flatten(code));
const name = (text) => list([...Buffer.from(text)]);

/** A function of no arguments with `locals` words. It may call `helpers`, which take two each. */
export function compile(body, locals, memory, helpers) {
  const imports = helpers.map((_, number) => [name('host'), name(`${number}`), 0, 1]);
  const bytes = flatten([
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    [1, sized(list([[0x60, 0, 0], [0x60, 2, 0x7f, 0x7f, 1, 0x7f]]))],
    [2, sized(list([...imports, [name('host'), name('memory'), 2, 0, 0]]))],
    [3, sized(list([0]))],
    [7, sized(list([[name('run'), 0, helpers.length]]))],
    [10, sized(list([sized([1, locals, 0x7f, body, 0x0b])]))],
  ]);
  const module = new WebAssembly.Module(Uint8Array.from(bytes));
  return new WebAssembly.Instance(module, { host: { ...helpers, memory } }).exports.run;
}
