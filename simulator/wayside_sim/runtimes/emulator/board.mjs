// A Pico: the chip, its power and resets, and the passing of time.
import { createHash } from 'node:crypto';
import { Analog } from './analog.mjs';
import { Clocks } from './clocks.mjs';
import { runFast } from './core.mjs';
import { FlashChip } from './flash.mjs';
import { attachI2c } from './i2c.mjs';
import { I2s } from './i2s.mjs';
import { BasePeripheral, RP2040 } from './library.mjs';
import { attachMemory, flash } from './memory.mjs';
import { Meter } from './meter.mjs';
import { Microphones } from './microphones.mjs';
import { makeRtc } from './rtc.mjs';
import { Supply } from './supply.mjs';
import { UsbHost } from './usb.mjs';
import { Wiring } from './wiring.mjs';

const FRAME_NS = 1e6;
const USB_LEAST_HZ = 48e6;
const VBUS_PIN = 24;
const WATCHDOG = 0x40058;
const RING_OSCILLATOR = 0x40060;
const RANDOM_BIT = 0x1c;
const CYCLE_COUNTER = 0x40070; // no part of a real chip
const FLASH_START = 0x10000000;

class CycleCounter extends BasePeripheral {
  readUint32() {
    return this.rp2040.core.cycles % 2 ** 29;
  }
}

/** Bits that differ from boot to boot, and repeat only for an emulator with the same flash. */
function randomBits() {
  let state = createHash('sha1').update(flash).digest().readInt32LE() | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 31;
  };
}

export class Board {
  powered = false;
  resets = 0;
  /** Why the processor locked up, until the next reset. */
  fault = null;
  /** What is on the I2C buses, by address. */
  parts = new Map();
  i2s = null;
  onDisconnect = () => {};
  #earlierNs = 0;
  #earlierCycles = 0;
  #resetDue = false;
  /** The program has done something that may change what powers it. */
  #supplyDue = false;

  /** Without `fast`, rp2040js runs every instruction itself: the reference for core.mjs. */
  constructor(flashFile, fast) {
    const now = () => this.nowNs;
    const highSince = (pin) => this.wiring.highSinceNs[pin];
    this.fast = fast;
    this.flash = new FlashChip(flashFile);
    this.randomBit = randomBits();
    this.usb = new UsbHost();
    this.wiring = new Wiring(now);
    this.analog = new Analog(now, highSince);
    this.meter = new Meter(now);
    this.supply = new Supply(now, (pin) => highSince(pin) !== null);
    this.wiring.onInput = (pin, high) => this.supply.inputChanged(pin, high);
    this.wiring.onOutput = (pin, high) => {
      this.supply.outputChanged(pin, high);
      this.#supplyDue ||= pin === this.supply.latch?.hold_pin;
    };
  }

  /** Connect the battery for the first time. The parts are as in parts.py; the first two may be null. */
  start(usbState, latch, rtc, microphones) {
    const { supply, wiring } = this;
    supply.latch = latch;
    if (latch && latch.trigger_pin !== null) wiring.driven.set(latch.trigger_pin, !latch.trigger_high);
    if (rtc) {
      supply.rtc = makeRtc(rtc, () => this.nowNs);
      this.parts.set(supply.rtc.address, supply.rtc);
    }
    const isHigh = (pin) => wiring.highSinceNs[pin] !== null;
    this.i2s = new I2s(new Microphones(() => this.nowNs, isHigh, microphones), wiring);
    this.usb.state = usbState;
    supply.usb = usbState !== 'unplugged';
    wiring.driven.set(VBUS_PIN, supply.usb);
    this.#boot(null);
    this.powerCycle();
  }

  get nowNs() {
    return this.#earlierNs + (this.chip?.clock.nanos ?? 0);
  }

  get cycles() {
    return this.#earlierCycles + this.chip.core.cycles;
  }

  setUsb(state) {
    this.usb.setState(state);
    this.supply.usb = state !== 'unplugged';
    this.wiring.schedule(VBUS_PIN, this.supply.usb, this.nowNs);
    this.#followSupply();
  }

  setBattery(fitted) {
    this.supply.setBattery(fitted);
    this.#followSupply();
  }

  powerCycle() {
    this.supply.cut = true;
    this.setBattery(false);
    this.supply.cut = false;
    this.setBattery(true);
  }

  /** Bring the world outside the chip up to now, and switch on or off if it says so. */
  #followSupply() {
    this.#supplyDue = false;
    this.wiring.applyDueEdges();
    this.analog.onUsb = this.supply.usb;
    this.supply.rtc?.advance();
    const on = this.supply.source !== null;
    if (on === this.powered) return;
    this.powered = on;
    this.supply.switched(on);
    if (on) this.#boot(null);
    else this.#disconnect();
  }

  #disconnect() {
    this.wiring.releaseOutputs();
    this.onDisconnect();
  }

  /** Start a new chip. The watchdog's registers outlive a reset, but not a loss of power. */
  #boot(oldWatchdog) {
    if (this.chip) [this.#earlierNs, this.#earlierCycles] = [this.nowNs, this.cycles];
    const chip = (this.chip = new RP2040());
    const ignore = () => {};
    const info = (_, what) => (chip.core.eventRegistered ||= what === 'SEV');
    chip.logger = { debug: ignore, warn: ignore, error: ignore, info };
    chip.peripherals[CYCLE_COUNTER] = new CycleCounter(chip, 'CYCLES');
    const ring = chip.peripherals[RING_OSCILLATOR];
    ring.readUint32 = (offset) => (offset === RANDOM_BIT ? this.randomBit() : 0xffffffff);
    chip.onBreak = (code) => this.#break(code);
    const watchdog = chip.peripherals[WATCHDOG];
    watchdog.onWatchdogTrigger = () => {
      watchdog.alarm.enable = false;
      this.#resetDue = true;
    };
    if (oldWatchdog) {
      watchdog.reason = oldWatchdog.reason;
      watchdog.scratchData.set(oldWatchdog.scratchData);
    }
    attachMemory(chip);
    for (const part of [this.flash, this.usb, this.wiring, this.analog]) part.attach(chip);
    this.clocks = new Clocks(chip);
    this.clocks.onChange = () => this.#followClocks();
    attachI2c(chip, this.clocks, this.parts, () => (this.#supplyDue = true));
    this.i2s.attach(chip, this.clocks);
    chip.core.PC = FLASH_START;
    this.#resetDue = false;
    this.fault = null;
    this.#followClocks();
  }

  #followClocks() {
    const { clkSys, xoscFreq } = this.chip;
    this.meter.clockIs(clkSys);
    this.analog.setClock(this.clocks.adcHz);
    this.i2s.followClock();
    // The crystal itself is only passed through, on the way to sleep or to another clock.
    this.usb.tooSlow = clkSys > xoscFreq && clkSys < USB_LEAST_HZ;
    if (this.clocks.starved) this.#lockUp('a vital clock was gated');
  }

  #break(code) {
    if (!this.flash.handles(code)) this.#lockUp('a breakpoint or undefined instruction');
    else if (!this.flash.write(this.chip, code)) this.supply.cut = this.#supplyDue = true;
  }

  #lockUp(why) {
    this.fault = `${why} at 0x${this.chip.core.PC.toString(16)}`;
  }

  /**
   * Advance towards `endNs`: by one USB frame if there is work, or else over the idle time up to
   * the next thing that happens. Frames lie on a fixed grid, so that a run repeats exactly.
   */
  step(endNs) {
    this.#followSupply();
    const nextNs = Math.min(endNs, this.wiring.nextEdgeNs, this.supply.nextEventNs);
    if (this.powered) this.#stepPowered(nextNs - this.#earlierNs);
    else {
      const offNs = nextNs - this.nowNs;
      this.meter.wasOff(offNs);
      this.#earlierNs += offNs;
    }
    this.#followSupply();
  }

  #stepPowered(limitNs) {
    const { clock, core } = this.chip;
    this.usb.exchange();
    const idle = (core.waiting || this.fault) && !this.usb.busy;
    const fromNs = idle ? Math.max(clock.nanos, clock.nextAlarm?.nanos ?? limitNs) : clock.nanos;
    this.#runTo(Math.min(limitNs, (Math.floor(fromNs / FRAME_NS) + 1) * FRAME_NS));
    if (this.#resetDue) {
      this.resets++;
      this.#disconnect();
      this.#boot(this.chip.peripherals[WATCHDOG]);
    }
  }

  #leftOn() {
    const { analog, clocks, wiring } = this;
    return { usb_clock: clocks.usbRuns, adc: analog.enabled, high_pins: wiring.highPins };
  }

  #runTo(endNs) {
    const { chip } = this;
    const { clock, core } = chip;
    while (clock.nanos < endNs && !this.#resetDue && !this.#supplyDue) {
      const spanNs = Math.min(endNs, clock.nextAlarm?.nanos ?? endNs) - clock.nanos;
      // A pending interrupt ends a wait even while masked, which rp2040js misses.
      if (core.waiting && core.pendingInterrupts & core.enabledInterrupts) core.waiting = false;
      if (core.waiting || this.fault) {
        if (this.clocks.setForSleep) this.meter.slept(spanNs, this.#leftOn());
        clock.tick(spanNs);
        continue;
      }
      const cycleNs = 1e9 / chip.clkSys;
      if (this.fast && !core.interruptsUpdated) {
        const budget = Math.max(1, Math.ceil(Math.min(spanNs, FRAME_NS) / cycleNs)) | 0;
        const used = runFast(core, budget);
        clock.tick(used * cycleNs);
        if (used >= budget) continue;
      }
      clock.tick(core.executeInstruction() * cycleNs);
      if (core.unaligned) this.#lockUp('an unaligned memory access');
    }
  }
}
