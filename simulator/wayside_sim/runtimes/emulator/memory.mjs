// Boot ROM, flash and RAM in one buffer, so that the fast core reaches all three without a branch.
// The processor's state follows them.
const REGION_BYTES = 1 << 21;
const ROM_BYTES = 16 * 1024;
export const RAM_BYTES = 264 * 1024;
export const RAM_AT = 2 * REGION_BYTES;
export const STATE_AT = 4 * REGION_BYTES;

export const memory = new WebAssembly.Memory({ initial: (STATE_AT >> 16) + 1 });
export const { buffer } = memory;
export const rom = new Uint8Array(buffer, 0, ROM_BYTES);
export const flash = new Uint8Array(buffer, REGION_BYTES, REGION_BYTES);
const ram = new Uint8Array(buffer, RAM_AT, RAM_BYTES);
export const registers = new Uint32Array(buffer, STATE_AT, 16);

/** Make a new rp2040js chip use this memory. An unaligned access sets `chip.core.unaligned`. */
export function attachMemory(chip) {
  ram.fill(0);
  registers.fill(0);
  chip.bootrom = new Uint32Array(buffer, 0, ROM_BYTES / 4);
  chip.flash = flash;
  chip.flashView = new DataView(buffer, flash.byteOffset, flash.length);
  chip.sram = ram;
  chip.sramView = new DataView(buffer, ram.byteOffset, ram.length);
  const { core } = chip;
  core.registers = registers;
  core.unaligned = false;
  const masks = { readUint16: 1, writeUint16: 1, readUint32: 3, writeUint32: 3 };
  for (const [method, mask] of Object.entries(masks)) {
    const access = core[method].bind(core);
    core[method] = (address, data) => {
      if (address & mask) core.unaligned = true;
      return access(address & ~mask, data);
    };
  }
  core.reset();
}
