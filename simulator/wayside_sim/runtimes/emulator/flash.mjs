// The flash chip: erasing and programming, which rp2040js lacks, its serial number, and power cuts.
import fs from 'node:fs';
import { bootRom } from './library.mjs';
import { flash, registers, rom } from './memory.mjs';

const ERASE = 0xf0;
const PROGRAM = 0xf1;
const SERIAL_NUMBER_AT = 0x9fff8; // where disk.py keeps it, between the firmware and the files
const BLOCK_BYTES = 4096;
const SSI_DATA = 0x60;
const READ_SERIAL_NUMBER = 0x4b;

/** Replace the boot ROM's function of that two-letter name by `UDF code; BX LR`. */
function trap(name, code) {
  let entry = bootRom.readUInt16LE(0x14);
  while (bootRom.toString('latin1', entry, entry + 2) !== name) entry += 4;
  rom.set([code, 0xde, 0x70, 0x47], bootRom.readUInt16LE(entry + 2) & ~1);
}

export class FlashChip {
  writes = 0;
  cutAtWrite = Infinity;
  /** How long the processor waits for each block that is erased. */
  eraseNs = 0;
  /** By block of the whole chip. */
  erases = {};

  /** Every change is written through to `file`, so that it is current at any moment. */
  constructor(file) {
    this.file = fs.openSync(file, 'r+');
    flash.set(fs.readFileSync(file));
    rom.set(bootRom);
    trap('RE', ERASE);
    trap('RP', PROGRAM);
  }

  attach(chip) {
    const ssi = chip.peripherals[0x18000];
    const [read, write] = [ssi.readUint32.bind(ssi), ssi.writeUint32.bind(ssi)];
    let reply = [];
    ssi.readUint32 = (offset) => (offset === SSI_DATA && reply.length ? reply.shift() : read(offset));
    ssi.writeUint32 = (offset, value) => {
      if (offset === SSI_DATA && value === READ_SERIAL_NUMBER && !reply.length) {
        reply = [0, 0, 0, 0, 0, ...flash.subarray(SERIAL_NUMBER_AT, SERIAL_NUMBER_AT + 8)];
      }
      write(offset, value);
    };
  }

  handles(code) {
    return code === ERASE || code === PROGRAM;
  }

  /** Do the trapped call. Returns false if the power failed, which leaves it half done. */
  write(chip, code) {
    const whole = ++this.writes !== this.cutAtWrite;
    const start = registers[0];
    const count = registers[code === ERASE ? 1 : 2] >>> (whole ? 0 : 1);
    if (code === ERASE) this.#erase(start, count);
    else for (let i = 0; i < count; i++) flash[start + i] &= chip.readUint8(registers[1] + i);
    fs.writeSync(this.file, flash, start, count, start);
    if (code === ERASE && this.eraseNs) chip.clock.tick((this.eraseNs * count) / BLOCK_BYTES);
    return whole;
  }

  #erase(start, count) {
    flash.fill(0xff, start, start + count);
    for (let block = start / BLOCK_BYTES; block * BLOCK_BYTES < start + count; block++) {
      this.erases[block] = (this.erases[block] ?? 0) + 1;
    }
  }
}
