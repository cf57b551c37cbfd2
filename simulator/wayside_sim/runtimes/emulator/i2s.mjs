// The PIO that clocks the microphones. rp2040js would step it on the host's timer, with no divider.
const CYCLES_A_FRAME = 128;
const BATCH_FRAMES = 7; // rounding may add one, which fills the FIFO
const CLKDIV = 0; // among a state machine's registers
const JOINED_WORDS = 8;
const JOIN_RX = 1 << 31;

/** A state machine that makes a clock, and only receives. */
const listens = ({ enabled, sidesetCount, shiftCtrl }) => enabled && sidesetCount && shiftCtrl & JOIN_RX;

export class I2s {
  /** Those that SCK has made, with their fraction. */
  frames = 0;
  fastestSckHz = 0;
  #hz = 0;
  #countedNs = 0;
  #machine = null;

  /**
   * With `microphones.wired.bitwise` the program runs, and the microphones follow its pins.
   * Otherwise it is taken to be right, and each frame's top bits go straight to its FIFO.
   */
  constructor(microphones, wiring) {
    this.microphones = microphones;
    this.wired = microphones.wired;
    this.wiring = wiring;
  }

  attach(chip, clocks) {
    this.chip = chip;
    this.clocks = clocks;
    this.storing = false;
    this.#machine = null;
    this.#hz = 0;
    this.alarm = chip.clock.createAlarm(() => (this.wired.bitwise ? this.#step() : this.#batch()));
    for (const pio of chip.pio) {
      const [run, write] = [pio.run?.bind(pio), pio.writeUint32.bind(pio)];
      pio.run = () => pio.machines.some(listens) || run();
      pio.writeUint32 = (offset, value) => {
        write(offset, value);
        for (const machine of pio.machines.filter(listens)) {
          // rp2040js never joins the two FIFOs.
          if (machine.rxFIFO.size < JOINED_WORDS) machine.rxFIFO = new machine.rxFIFO.constructor(JOINED_WORDS);
        }
        pio.checkChangedPins();
        this.followClock();
      };
    }
    if (this.wired.stuck !== null) this.wiring.schedule(this.wired.sd_pin, this.wired.stuck, 0);
  }

  /** Call it after anything that may have changed the state machine's speed. */
  followClock() {
    const { chip } = this;
    const running = (machine) => listens(machine) && this.clocks.pioRuns(machine.pio.index);
    const machine = chip.pio.flatMap((pio) => pio.machines).find(running) ?? null;
    const hz = machine ? (chip.clkSys * 2 ** 16) / (machine.readUint32(CLKDIV) >>> 0) : 0;
    if (hz === this.#hz) return;
    if (this.wired.bitwise) this.alarm.cancel();
    else this.#deliver();
    [this.#machine, this.#hz] = [machine, hz];
    this.fastestSckHz = Math.max(this.fastestSckHz, hz / 2);
    this.#schedule();
  }

  #schedule() {
    const cycles = this.wired.bitwise ? 1 : BATCH_FRAMES * CYCLES_A_FRAME;
    if (this.#hz) this.alarm.schedule((cycles * 1e9) / this.#hz);
    else this.alarm.cancel();
  }

  #followDma() {
    const { dreqRx } = this.#machine;
    const storing = this.chip.dma.channels.some((channel) => channel.active && channel.treq === dreqRx);
    if (storing && !this.storing) this.microphones.storingStarts();
    this.storing = storing;
  }

  /** The level of the data line, given what the microphones drive. */
  #line(bit) {
    return this.wired.stuck ?? bit ?? this.chip.gpio[this.wired.sd_pin].pullupEnabled;
  }

  #step() {
    const machine = this.#machine;
    const { gpio } = this.chip;
    const { sck_pin: sck, ws_pin: ws, sd_pin: sd } = this.wired;
    const was = gpio[sck].outputValue;
    machine.step();
    machine.pio.checkChangedPins();
    this.frames += 1 / CYCLES_A_FRAME;
    if (gpio[sck].outputValue && !was) {
      this.#followDma();
      this.microphones.rise(gpio[ws].outputValue);
    } else if (was && !gpio[sck].outputValue) gpio[sd].setInputValue(this.#line(this.microphones.fall()));
    this.#schedule();
  }

  #batch() {
    this.#deliver();
    this.#schedule();
  }

  #deliver() {
    const { microphones, wired } = this;
    const machine = this.#machine;
    const nowNs = microphones.now();
    const before = Math.floor(this.frames);
    this.frames += (this.#hz * (nowNs - this.#countedNs)) / 1e9 / CYCLES_A_FRAME;
    this.#countedNs = nowNs;
    if (!machine) return void (this.storing = false);
    const wiredRight =
      machine.sidesetBase === wired.sck_pin && machine.setBase === wired.ws_pin && machine.inBase === wired.sd_pin;
    const resting = this.#line(null) ? 0xffff : 0;
    const top = (word) => (word === null || wired.stuck !== null || !wiredRight ? resting : word >> 8);
    microphones.clocked(nowNs);
    this.#followDma();
    for (let frame = before; frame < Math.floor(this.frames); frame++) {
      microphones.nextFrame();
      if (this.storing) machine.rxFIFO.push((top(microphones.words[0]) << 16) | top(microphones.words[1]));
    }
    machine.updateDMARx();
  }
}
