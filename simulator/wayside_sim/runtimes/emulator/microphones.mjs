// Two I2S microphones, as the INMP441's data sheet describes them, and the sound that they hear.
const RATE_HZ = 8000; // of the sound
const WORD_BITS = 24;
const CLOCKS_A_FRAME = 64;
const NOISE_STEPS = 255; // twice this at most, and -89 dBFS rms
const STANDBY_NS = 1.5e6; // with no clock for this long, they have to start again
const MAX_TRACE = 100_000;

export class Microphones {
  /** When the board began to store their sound, each time. */
  startsMs = [];
  #clips = [];
  /** The time in samples. While they are clocked it goes by their frames, so none is repeated. */
  #sample = 0;
  #clocks = 0;
  #clockedNs = -Infinity;
  #random = 1;
  #ws = true;
  #bit = CLOCKS_A_FRAME;
  /** What is on the data line in each half of this frame, or null where neither drives it. */
  words = [null, null];

  /** `wired` is as `Microphones` in parts.py. `isHigh` says whether the board drives a pin high. */
  constructor(now, isHigh, wired) {
    this.now = now;
    this.isHigh = isHigh;
    this.wired = wired;
  }

  /** `samples` are pairs, the top 16 bits. With no `startNs` they begin when storing next does. */
  play(samples, startNs) {
    this.#clips.push({ samples, start: startNs === null ? null : Math.round((startNs * RATE_HZ) / 1e9) });
  }

  storingStarts() {
    if (this.startsMs.length < MAX_TRACE) this.startsMs.push((this.#sample * 1000) / RATE_HZ);
    const waiting = this.#clips.find((clip) => clip.start === null);
    if (waiting) waiting.start = this.#sample;
  }

  /** Call it before `nextFrame`, with the time of the clock's edge. */
  clocked(ns) {
    const { power_pin: powerPin } = this.wired;
    if (ns - this.#clockedNs > STANDBY_NS || (powerPin !== null && !this.isHigh(powerPin))) {
      this.#clocks = 0;
      this.#sample = Math.round((ns * RATE_HZ) / 1e9);
    }
    this.#clockedNs = ns;
  }

  #noise() {
    this.#random = (Math.imul(this.#random, 1664525) + 1013904223) | 0;
    return (((this.#random >>> 16) * (2 * NOISE_STEPS + 1)) >>> 16) - NOISE_STEPS;
  }

  #heard(side) {
    for (const { samples, start } of this.#clips) {
      const at = 2 * (this.#sample - start) + side;
      if (start !== null && at >= 0 && at < samples.length) return samples[at];
    }
    return 0;
  }

  nextFrame() {
    const { words, wired } = this;
    const oldest = this.#clips[0];
    if (oldest?.start != null && 2 * (this.#sample - oldest.start) >= oldest.samples.length) this.#clips.shift();
    words[0] = words[1] = null;
    for (let side = 0; side < 2 && this.#clocks >= wired.start_clocks; side++) {
      const half = wired.halves[side];
      if (half === null) continue;
      const word = (this.#heard(side) << 8) + this.#noise() + this.#noise();
      // Of two outputs that disagree, the low one is taken to win.
      words[half] = Math.max(-0x800000, Math.min(0x7fffff, word)) & (words[half] ?? 0xffffff);
    }
    this.#clocks += CLOCKS_A_FRAME;
    this.#sample++;
  }

  /** SCK has risen: they read WS, and a frame begins when that has fallen. */
  rise(ws) {
    this.clocked(this.now());
    if (ws === this.#ws) return;
    this.#ws = ws;
    this.#bit = 0;
    if (!ws) this.nextFrame();
  }

  /** SCK has fallen. Returns the next bit, the highest first, or null once the word is out. */
  fall() {
    const word = this.words[Number(this.#ws)];
    const shift = WORD_BITS - ++this.#bit;
    return word === null || shift < 0 ? null : Boolean((word >> shift) & 1);
  }
}
