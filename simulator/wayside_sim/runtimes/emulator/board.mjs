// A Pico: the chip, its power and resets, and the passing of time.
import { runFast } from './core.mjs';
import { FlashChip } from './flash.mjs';
import { BasePeripheral, RP2040 } from './library.mjs';
import { attachMemory } from './memory.mjs';
import { UsbHost } from './usb.mjs';
import { Wiring } from './wiring.mjs';

const CYCLE_NS = 8;
const FRAME_NS = 1e6;
const VBUS_PIN = 24;
const WATCHDOG = 0x40058;
const CYCLE_COUNTER = 0x40070; // no part of a real chip
const FLASH_START = 0x10000000;

class CycleCounter extends BasePeripheral {
  readUint32() {
    return this.rp2040.core.cycles % 2 ** 29;
  }
}

export class Board {
  powered = true;
  resets = 0;
  asleepNs = 0;
  offNs = 0;
  /** Why the processor locked up, until the next reset. */
  fault = null;
  onDisconnect = () => {};
  #earlierNs = 0;
  #earlierCycles = 0;
  #resetDue = false;

  /** Without `fast`, rp2040js runs every instruction itself: the reference for core.mjs. */
  constructor(flashFile, fast) {
    this.fast = fast;
    this.flash = new FlashChip(flashFile);
    this.usb = new UsbHost();
    this.wiring = new Wiring(() => this.nowNs);
    this.wiring.driven.set(VBUS_PIN, true);
    this.#boot(null);
  }

  get nowNs() {
    return this.#earlierNs + this.chip.clock.nanos;
  }

  get cycles() {
    return this.#earlierCycles + this.chip.core.cycles;
  }

  setUsb(state) {
    this.usb.setState(state);
    this.wiring.schedule(VBUS_PIN, state !== 'unplugged', this.nowNs);
    this.wiring.applyDueEdges();
  }

  powerCycle() {
    this.#disconnect();
    this.powered = true;
    this.#boot(null);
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
    for (const part of [this.flash, this.usb, this.wiring]) part.attach(chip);
    chip.core.PC = FLASH_START;
    this.#resetDue = false;
    this.fault = null;
  }

  #break(code) {
    if (!this.flash.handles(code)) this.#lockUp('a breakpoint or undefined instruction');
    else if (!this.flash.write(this.chip, code)) {
      this.powered = false;
      this.#disconnect();
    }
  }

  #lockUp(why) {
    this.fault = `${why} at 0x${this.chip.core.PC.toString(16)}`;
  }

  /**
   * Advance towards `endNs`: by one USB frame if there is work, or else over the idle time up to
   * the next thing that happens. Frames lie on a fixed grid, so that a run repeats exactly.
   */
  step(endNs) {
    this.wiring.applyDueEdges();
    const { clock, core } = this.chip;
    const limitNs = Math.min(endNs, this.wiring.nextEdgeNs) - this.#earlierNs;
    if (!this.powered) {
      this.offNs += limitNs - clock.nanos;
      this.#earlierNs += limitNs - clock.nanos;
      return;
    }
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

  #runTo(endNs) {
    const { chip } = this;
    const { clock, core } = chip;
    while (clock.nanos < endNs && !this.#resetDue && this.powered) {
      const spanNs = Math.min(endNs, clock.nextAlarm?.nanos ?? endNs) - clock.nanos;
      // A pending interrupt ends a wait even while masked, which rp2040js misses.
      if (core.waiting && core.pendingInterrupts & core.enabledInterrupts) core.waiting = false;
      if (core.waiting || this.fault) {
        // Only lightsleep runs the system from the crystal.
        if (chip.clkSys <= chip.xoscFreq) this.asleepNs += spanNs;
        clock.tick(spanNs);
        continue;
      }
      if (this.fast && !core.interruptsUpdated) {
        const budget = Math.max(1, Math.ceil(Math.min(spanNs, FRAME_NS) / CYCLE_NS)) | 0;
        const used = runFast(core, budget);
        clock.tick(used * CYCLE_NS);
        if (used >= budget) continue;
      }
      clock.tick(core.executeInstruction() * CYCLE_NS);
      if (core.unaligned) this.#lockUp('an unaligned memory access');
    }
  }
}
