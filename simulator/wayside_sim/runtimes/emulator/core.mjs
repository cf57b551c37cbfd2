// The fast core: thumb.mjs runs the ordinary instructions, on the state of rp2040js's processor.
import v8 from 'node:v8';
import { STATE_AT, buffer, memory } from './memory.mjs';
import { C, CYCLES_LEFT, INTERPRETER, LOCALS, N, PENDING, PRIMASK, V, Z } from './thumb.mjs';
import { compile } from './wasm.mjs';

v8.setFlagsFromString('--no-liftoff'); // optimise it at once, since it is all that runs

const state = new Int32Array(buffer, STATE_AT);
let sio;
const interpret = compile(INTERPRETER, LOCALS, memory, [
  (offset) => sio.readUint32(offset),
  (offset, word) => sio.writeUint32(offset, word >>> 0) ?? 0,
]);

/** Run until `budget` cycles are used or an instruction needs rp2040js. Returns the cycles used. */
export function runFast(core, budget) {
  sio = core.rp2040.sio;
  state[N] = core.N ? -1 : 0;
  state[Z] = core.Z ? 0 : 1;
  state[C] = core.C ? 1 : 0;
  state[V] = core.V ? -1 : 0;
  state[PRIMASK] = core.PM ? 1 : 0;
  const exception = core.pendingPendSV || core.pendingSVCall || core.pendingSystick;
  state[PENDING] = exception ? 1 : core.pendingInterrupts & core.enabledInterrupts;
  state[CYCLES_LEFT] = budget;
  interpret();
  const used = budget - state[CYCLES_LEFT];
  core.N = state[N] < 0;
  core.Z = state[Z] === 0;
  core.C = state[C] !== 0;
  core.V = state[V] < 0;
  core.PM = state[PRIMASK] !== 0;
  core.cycles += used;
  return used;
}
