// node pico2.mjs RP2040JS_FOLDER RP2350JS_FOLDER FLASH TRAPS
// A Pico 2 on rp2350js, with the wiring of the emulated Pico. It takes the requests of that
// emulator's main.mjs, as far as pico2.py needs them.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import readline from 'node:readline';
import { Analog } from '../simulator/wayside_sim/runtimes/emulator/analog.mjs';
import { attachI2c } from '../simulator/wayside_sim/runtimes/emulator/i2c.mjs';
import { I2s } from '../simulator/wayside_sim/runtimes/emulator/i2s.mjs';
import { Meter } from '../simulator/wayside_sim/runtimes/emulator/meter.mjs';
import { Microphones } from '../simulator/wayside_sim/runtimes/emulator/microphones.mjs';
import { makeRtc } from '../simulator/wayside_sim/runtimes/emulator/rtc.mjs';
import { UsbHost } from '../simulator/wayside_sim/runtimes/emulator/usb.mjs';
import { Wiring } from '../simulator/wayside_sim/runtimes/emulator/wiring.mjs';

const [folder, flashFile, trapList] = process.argv.slice(3);
const { RP2350 } = createRequire(path.join(folder, 'package.json'))('rp2350js');

const FRAME_NS = 1e6;
const VBUS_PIN = 24;
const [CLOCKS, IO_BANK0, PLL_SYS] = [0x40010, 0x40028, 0x40050];
const [INTR0, BANK_BYTES] = [0x230, 0x18];
const [CLK_SYS_DIV, CLK_USB_CTRL, CLK_ADC_CTRL, ENABLED] = [0x40, 0x60, 0x6c, 1 << 11];
const HARD_FAULT = 3;
const ROUNDINGS = {
  vrintr: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
  vrintz: Math.trunc,
  vrintm: Math.floor,
  vrintp: Math.ceil,
};

let chip, i2s;
let earlierNs = 0;
let [output, resets, flashWrites, resetDue] = ['', -1, 0, false];
let flash = fs.readFileSync(flashFile);
const file = fs.openSync(flashFile, 'r+');
const controls = {};
const now = () => earlierNs + (chip?.clock.nanos ?? 0);
const wiring = new Wiring(now);
const analog = new Analog(now, (pin) => wiring.highSinceNs[pin]);
const meter = new Meter(now);
const parts = new Map();
const usb = new UsbHost();
usb.onData = (data) => (output += data.toString('latin1'));

/** What rp2350js lacks, by address: two calls of the SDK, and the rounding instructions. */
const traps = new Map(JSON.parse(trapList).map(([address, ...what]) => [address, what]));
const maybeTrapped = new Uint8Array(1 << 16);
for (const address of traps.keys()) maybeTrapped[address & 0xffff] = 1;

function standIn({ regs }, [name, to, from]) {
  if (name in ROUNDINGS) {
    regs.s[to] = ROUNDINGS[name](regs.s[from]);
    regs.pc += 4;
    return;
  }
  const [start, second, third] = regs.r;
  const count = name === 'flash_range_erase' ? second : third;
  if (name === 'flash_range_erase') flash.fill(0xff, start, start + count);
  else for (let i = 0; i < count; i++) flash[start + i] &= chip.readUint8(second + i);
  flashWrites++;
  fs.writeSync(file, flash, start, count, start);
  regs.pc = regs.lr & ~1;
}

/** rp2350js runs at 125 MHz whatever it is told, and forgets which clocks are stopped. */
function followClocks() {
  const [clocks, pll] = [chip.peripherals[CLOCKS], chip.peripherals[PLL_SYS]];
  const [read, write] = [clocks.readUint32.bind(clocks), clocks.writeUint32.bind(clocks)];
  Object.assign(controls, { [CLK_SYS_DIV]: 1 << 16, [CLK_USB_CTRL]: 0, [CLK_ADC_CTRL]: 0 });
  clocks.readUint32 = (offset) => controls[offset] ?? read(offset);
  clocks.writeUint32 = (offset, value) => {
    if (offset in controls) controls[offset] = value;
    else write(offset, value);
    const fromPll = clocks.sysCtrl & 0xe0 ? 48e6 : pll.foutpostdiv;
    chip.clkSys = (clocks.sysCtrl & 1 ? fromPll : 12e6) / (controls[CLK_SYS_DIV] >>> 16);
    i2s.followClock();
    meter.clockIs(chip.clkSys);
    analog.setClock(controls[CLK_ADC_CTRL] & ENABLED ? 48e6 : 0);
  };
}

/** rp2350js decodes the pins' interrupt registers wrongly, so that no edge ever interrupts. */
function mendPinInterrupts() {
  const io = chip.peripherals[IO_BANK0];
  const [read, write] = [io.readUint32.bind(io), io.writeUint32.bind(io)];
  const pinsAt = (offset) => chip.gpio.slice(((offset - INTR0) % BANK_BYTES) * 2).slice(0, 8);
  const fieldAt = (offset) => ['irqStatus', 'irqEnableMask'][Math.floor((offset - INTR0) / BANK_BYTES)];
  io.readUint32 = (offset) => {
    const field = fieldAt(offset);
    if (!field) return read(offset);
    return pinsAt(offset).reduce((bits, pin, at) => bits | (pin[field] << (4 * at)), 0) >>> 0;
  };
  io.writeUint32 = (offset, value) => {
    const field = fieldAt(offset);
    if (!field) return write(offset, value);
    pinsAt(offset).forEach((pin, at) => {
      if (field === 'irqStatus') pin.updateIRQValue((io.rawWriteValue >> (4 * at)) & 15);
      else pin.irqEnableMask = (value >> (4 * at)) & 15;
    });
    chip.updateIOInterrupt();
  };
}

function boot() {
  const old = chip?.watchdog;
  earlierNs = now();
  chip = new RP2350({ coreArch: 'arm' });
  chip.logger = { debug() {}, info() {}, warn() {}, error() {} };
  chip.flash.set(flash);
  flash = chip.flash.subarray(0, flash.length);
  const { watchdog } = chip;
  watchdog.timer.frequency = 1e6; // it counts twice as fast, as only the RP2040 does
  watchdog.onWatchdogTrigger = () => (resetDue = true);
  if (old) Object.assign(watchdog, { reason: old.reason, scratchData: old.scratchData });
  wiring.releaseOutputs();
  for (const part of [usb, wiring, analog]) part.attach(chip);
  const ungated = { pioRuns: () => true, i2cRuns: () => true };
  i2s.attach(chip, ungated);
  attachI2c(chip, ungated, parts, () => {});
  followClocks();
  mendPinInterrupts();
  meter.clockIs(chip.clkSys);
  resetDue = false;
  resets++;
}

function wait(spanNs) {
  if (chip.clkSys === 12e6 && !(controls[CLK_ADC_CTRL] & ENABLED)) {
    const usbClock = Boolean(controls[CLK_USB_CTRL] & ENABLED);
    meter.slept(spanNs, { usb_clock: usbClock, adc: analog.enabled, high_pins: wiring.highPins });
  }
  chip.clock.tick(spanNs);
}

/** Only the first core runs: MicroPython leaves the second in the boot ROM. */
function runTo(endNs) {
  const { clock } = chip;
  const [core] = chip.core;
  const nvic = core.ppb();
  while (clock.nanos < endNs && !resetDue) {
    const pc = core.regs.pc & ~1;
    if (core.waiting) {
      // A pending interrupt ends a wait even while masked.
      if ([0, 1].some((bank) => nvic.nvicPending[bank] & nvic.nvicEnabled[bank])) core.waiting = false;
      else wait(Math.min(endNs, clock.nextAlarm?.nanos ?? endNs) - clock.nanos);
    } else if (maybeTrapped[pc & 0xffff] && traps.has(pc)) {
      standIn(core, traps.get(pc));
    } else clock.tick((core.executeInstruction() * 1e9) / chip.clkSys);
  }
  if (core.regs.ipsr === HARD_FAULT) throw Error(`a hard fault at 0x${core.PC.toString(16)}`);
}

const requests = {
  start(details) {
    usb.state = details.usb;
    const rtc = makeRtc(details.rtc, now);
    rtc.mains = true;
    parts.set(rtc.address, rtc);
    i2s = new I2s(new Microphones(now, () => true, details.microphones), wiring);
    wiring.driven.set(VBUS_PIN, details.usb !== 'unplugged');
    boot();
  },
  run({ ms, until, stopAtReset, timeoutS }) {
    const deadlineMs = performance.now() + timeoutS * 1000;
    const [endNs, resetsBefore] = [now() + ms * 1e6, resets];
    const found = () => (until === null ? -1 : output.indexOf(until));
    const wasReset = () => stopAtReset && resets > resetsBefore;
    while (now() < endNs - 1 && found() < 0 && !wasReset()) {
      if (performance.now() > deadlineMs) return { text: output, stop: 'timeout' };
      wiring.applyDueEdges();
      usb.exchange();
      runTo(Math.min(endNs, wiring.nextEdgeNs, now() + FRAME_NS) - earlierNs);
      if (resetDue) boot();
    }
    const stop = found() >= 0 ? 'found' : wasReset() ? 'reset' : 'time';
    const text = stop === 'found' ? output.slice(0, found() + until.length) : output;
    output = output.slice(text.length);
    return { text, stop };
  },
  write: ({ data }) => usb.send(Buffer.from(data, 'latin1')),
  status: () => ({
    time_ms: now() / 1e6,
    ...meter.status,
    cycles: chip.cycles,
    resets,
    flash_writes: flashWrites,
    powered: true,
    clock_hz: chip.clkSys,
    uart_baud: [],
  }),
  pin: ({ pin, high, atMs }) => wiring.schedule(pin, high, atMs === null ? now() : atMs * 1e6),
  trace: () => wiring.trace,
  level: ({ channel, counts }) => void (analog.levels[channel] = counts),
  play({ channel, samples, rateHz, atMs, withStream, over }) {
    const counts = new Uint16Array(Uint8Array.from(Buffer.from(samples, 'base64')).buffer);
    const startNs = atMs === null ? now() : atMs * 1e6;
    analog.play(channel, counts, rateHz, withStream ? null : startNs, over);
  },
  playI2s({ samples }) {
    i2s.microphones.play(new Int16Array(Uint8Array.from(Buffer.from(samples, 'base64')).buffer), null);
  },
  usb({ state }) {
    usb.setState(state);
    wiring.schedule(VBUS_PIN, state !== 'unplugged', now());
  },
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { request, ...details } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: requests[request](details) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
