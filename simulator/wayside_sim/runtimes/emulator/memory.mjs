// Boot ROM, flash and RAM in one buffer, so that the fast core reaches all three without a branch.
const REGION_BYTES = 1 << 21;
const ROM_BYTES = 16 * 1024;
export const RAM_BYTES = 264 * 1024;

export const buffer = new ArrayBuffer(4 * REGION_BYTES);
export const rom = new Uint8Array(buffer, 0, ROM_BYTES);
export const flash = new Uint8Array(buffer, REGION_BYTES, REGION_BYTES);
const ram = new Uint8Array(buffer, 2 * REGION_BYTES, RAM_BYTES);
export const registers = new Uint32Array(16);

/** Make a new rp2040js chip use this memory in place of its own. */
export function attachMemory(chip) {
  ram.fill(0);
  registers.fill(0);
  chip.bootrom = new Uint32Array(buffer, 0, ROM_BYTES / 4);
  chip.flash = flash;
  chip.flashView = new DataView(buffer, flash.byteOffset, flash.length);
  chip.sram = ram;
  chip.sramView = new DataView(buffer, ram.byteOffset, ram.length);
  chip.core.registers = registers;
  chip.core.reset();
}
