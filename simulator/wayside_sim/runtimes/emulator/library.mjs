// rp2040js lives in Wayside's cache, whose folder is this process's first argument.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const folder = process.argv[2];

// It warns of each register that it lacks, such as those of the second core's mailbox.
console.warn = () => {};

export const { RP2040, USBCDC, BasePeripheral, GPIOPinState } = createRequire(
  path.join(folder, 'package.json'),
)('rp2040js');
export const bootRom = fs.readFileSync(path.join(folder, 'bootrom.bin'));
