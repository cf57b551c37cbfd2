// The ADC, and what is on its channels: levels, clips, and sensors that are slow to settle.
const CONTROL = 0;
const ENABLE = 1;
const START_ONE = 1 << 2;
const START_MANY = 1 << 3;
const READY = 1 << 8;
const CHANNEL_SHIFT = 12;
const FIRST_PIN = 26;
const VSYS_CHANNEL = 3;
const FLOATING_COUNTS = 700;
const MAX_TRACE = 100_000;
const CONVERSION_CYCLES = 96;
const USUAL_CLOCK_HZ = 48e6; // which rp2040js takes for granted

export class Analog {
  /** ADC counts when nothing plays: mid-rail on the three pins, VSYS / 3, and 27 degrees C. */
  levels = [2048, 2048, 2048, 1944, 876];
  /** What VSYS / 3 reads without USB, if that differs. */
  batteryLevel = null;
  onUsb = true;
  clips = [[], [], [], [], []];
  /** By channel: `railPin`, and the `counts` that it is stuck at for `stuckMs`, with `decayMs`. */
  settling = [];
  /** When the ADC began to run freely, each time. */
  startsMs = [];
  #clockHz = 0;
  #stalled = false;

  /** `now` gives the time in nanoseconds, and `highSince` when a pin went high, or else null. */
  constructor(now, highSince) {
    this.now = now;
    this.highSince = highSince;
  }

  /** Queue a clip. With no `startNs` it begins when the ADC next starts to run freely. */
  play(channel, samples, rateHz, startNs, over) {
    this.clips[channel] = this.clips[channel].filter((clip) => !this.#isOver(clip));
    this.clips[channel][over ? 'unshift' : 'push']({ samples, rateHz, startNs });
  }

  // The hundredth keeps a converter that runs at the clip's own rate off the rounding edge.
  #position(clip) {
    return Math.floor(((this.now() - clip.startNs) * clip.rateHz) / 1e9 + 0.01);
  }

  #isOver(clip) {
    return clip.startNs !== null && this.#position(clip) >= clip.samples.length;
  }

  #signal(channel) {
    const clips = this.clips[channel];
    while (clips.length && this.#isOver(clips[0])) clips.shift();
    for (const clip of clips) {
      const counts = clip.startNs === null ? undefined : clip.samples[this.#position(clip)];
      if (counts !== undefined) return counts;
    }
    if (channel === VSYS_CHANNEL && !this.onUsb) return this.batteryLevel ?? this.levels[channel];
    return this.levels[channel] ?? this.#floating(this.chip.gpio[FIRST_PIN + channel]);
  }

  #floating(pin) {
    return pin.pullupEnabled ? 4095 : pin.pulldownEnabled ? 0 : FLOATING_COUNTS;
  }

  #sample(channel) {
    const signal = this.#signal(channel);
    if (!this.settling[channel]) return signal;
    const { railPin, counts, stuckMs, decayMs } = this.settling[channel];
    const sinceNs = this.highSince(railPin);
    if (sinceNs === null) return 0;
    const freeMs = (this.now() - sinceNs) / 1e6 - stuckMs;
    const left = freeMs <= 0 ? 1 : Math.exp(-freeMs / decayMs);
    return Math.round(signal + (counts - signal) * left);
  }

  get enabled() {
    return Boolean(this.adc.cs & ENABLE);
  }

  /** A conversion that falls due with the clock stopped waits until it runs again. */
  setClock(hz) {
    this.#clockHz = hz;
    if (!hz) return;
    this.adc.sampleTime = (CONVERSION_CYCLES * 1e6) / hz;
    if (this.#stalled) {
      this.#stalled = false;
      this.adc.startADCRead();
    }
  }

  attach(chip) {
    const { adc } = chip;
    this.chip = chip;
    this.adc = adc;
    this.#clockHz = 0;
    this.#stalled = false;
    const convert = adc.onADCRead;
    adc.onADCRead = (channel) => {
      if (!this.enabled) adc.busy = false;
      else if (!this.#clockHz) this.#stalled = true;
      else {
        adc.channelValues[channel] = this.#sample(channel);
        convert(channel);
      }
    };
    const [read, write] = [adc.readUint32.bind(adc), adc.writeUint32.bind(adc)];
    adc.readUint32 = (offset) =>
      offset === CONTROL && !this.enabled ? read(offset) & ~READY : read(offset);
    adc.writeUint32 = (offset, value) => {
      if (offset === CONTROL && value & ~adc.cs & START_MANY) this.#streamStarts();
      write(offset, value);
      adc.cs &= ~START_ONE; // it clears itself on the chip
    };
    Object.defineProperty(adc, 'divider', {
      get: () => {
        const cycles = 1 + (adc.clockDiv & 0xffffff) / 256;
        return (cycles * USUAL_CLOCK_HZ) / (this.#clockHz || USUAL_CLOCK_HZ);
      },
    });
    // rp2040js 1.4.3 masks the channel wrongly, so its round robin never leaves channel 0.
    Object.defineProperty(adc, 'activeChannel', {
      get: () => (adc.cs >> CHANNEL_SHIFT) & 7,
      set: (channel) => (adc.cs = (adc.cs & ~(7 << CHANNEL_SHIFT)) | (channel << CHANNEL_SHIFT)),
    });
  }

  #streamStarts() {
    if (this.startsMs.length < MAX_TRACE) this.startsMs.push(this.now() / 1e6);
    for (const clips of this.clips) {
      const waiting = clips.find((clip) => clip.startNs === null);
      if (waiting) waiting.startNs = this.now();
    }
  }
}
