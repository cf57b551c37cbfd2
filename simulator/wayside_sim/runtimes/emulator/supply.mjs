// What keeps the board powered: USB, or the battery, directly or through a latch.
const MAX_TRACE = 100_000;

export class Supply {
  usb = true;
  battery = true;
  /** The power failed in the middle of a flash write, and stays away until it is cycled. */
  cut = false;
  /** As `Latch` in parts.py, or null for a battery that is always connected. */
  latch = null;
  rtc = null;
  trace = [];
  #triggered = false;
  #muted = false;
  #stretchedBy = null;
  #stretchEndNs = 0;

  /** `now` gives nanoseconds, and `isHigh` whether the board drives a pin high. */
  constructor(now, isHigh) {
    this.now = now;
    this.isHigh = isHigh;
  }

  #stretch(cause) {
    this.#stretchedBy = cause;
    this.#stretchEndNs = this.now() + (this.latch?.stretch_ms ?? 0) * 1e6;
  }

  setBattery(fitted) {
    if (fitted && !this.battery) {
      this.#muted = false;
      this.#stretch('battery');
    }
    this.battery = fitted;
  }

  outputChanged(pin, high) {
    if (pin !== this.latch?.hold_pin) return;
    this.#muted = !high && this.latch.mute_pin !== null && this.isHigh(this.latch.mute_pin);
    if (!high) this.#stretch('hold');
  }

  inputChanged(pin, high) {
    if (pin !== this.latch?.trigger_pin) return;
    const active = high === this.latch.trigger_high;
    if (active === this.#triggered) return;
    this.#triggered = active;
    if (!this.#muted && (active || this.latch.level)) this.#stretch('trigger');
  }

  /** What powers the board now, or null. */
  get source() {
    const { latch } = this;
    if (this.cut) return null;
    if (this.usb) return 'usb';
    if (!this.battery) return null;
    if (!latch) return 'battery';
    if (this.isHigh(latch.hold_pin)) return 'hold';
    if (this.#stretching) return this.#stretchedBy;
    if (latch.level && this.#triggered && !this.#muted) return 'trigger';
    return this.rtc?.interrupting ? 'alarm' : null;
  }

  get #stretching() {
    return this.now() + 1 < this.#stretchEndNs;
  }

  /** When `source` may next change by itself. */
  get nextEventNs() {
    return Math.min(this.rtc?.nextEventNs ?? Infinity, this.#stretching ? this.#stretchEndNs : Infinity);
  }

  switched(on) {
    const loss = this.cut ? 'cut' : this.battery ? 'released' : 'battery';
    if (this.trace.length < MAX_TRACE) this.trace.push([this.now() / 1e6, on, on ? this.source : loss]);
    if (!this.rtc) return;
    this.rtc.stop();
    this.rtc.mains = on;
  }
}
