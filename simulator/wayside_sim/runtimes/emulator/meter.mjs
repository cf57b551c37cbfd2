// Where the time went, by the states that decide a real board's current.
const ms = (ns) => Math.round(ns / 1e3) / 1e3;
const inMs = (totals) => Object.fromEntries([...totals].map(([key, ns]) => [key, ms(ns)]));
const add = (totals, key, ns) => totals.set(key, (totals.get(key) ?? 0) + ns);

export class Meter {
  #asleepNs = 0;
  #offNs = 0;
  #awakeNsByHz = new Map();
  #asleepNsWith = new Map();
  #sleep = null;
  #hz = 0;
  #countedNs = 0;

  constructor(now) {
    this.now = now;
  }

  get #awakeNs() {
    return this.now() - this.#asleepNs - this.#offNs;
  }

  /** The time awake since the last call was at the last call's clock. */
  clockIs(hz) {
    const ns = this.#awakeNs - this.#countedNs;
    if (ns >= 1) {
      add(this.#awakeNsByHz, Math.round(this.#hz), ns);
      this.#countedNs += ns;
    }
    this.#hz = hz;
  }

  slept(ns, sleep) {
    this.#asleepNs += ns;
    this.#sleep = sleep;
    if (sleep.usb_clock) add(this.#asleepNsWith, 'usb_clock', ns);
    if (sleep.adc) add(this.#asleepNsWith, 'adc', ns);
    for (const pin of sleep.high_pins) add(this.#asleepNsWith, `GP${pin}`, ns);
  }

  wasOff(ns) {
    this.#offNs += ns;
  }

  get status() {
    this.clockIs(this.#hz);
    return {
      awake_ms: ms(this.#awakeNs),
      off_ms: ms(this.#offNs),
      awake_ms_by_hz: inMs(this.#awakeNsByHz),
      sleep_ms_with: { usb_clock: 0, adc: 0, ...inMs(this.#asleepNsWith) },
      sleep: this.#sleep,
    };
  }
}
