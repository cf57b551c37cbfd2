// What rp2040js leaves out of the clock tree: stopped PLLs, gates, and the ADC's own clock.
// Registers are those of the pico-sdk's regs/clocks.h and regs/pll.h.
const ENABLED = 1 << 11;
const PLL_CONTROL = 0;
const PLL_LOCKED = 1 << 31;
const PLL_DOWN = 0x21; // the whole PLL, or its oscillator
const ADC_DIVIDER = 0x64;
const WAKE_EN0 = 0xa0;
const WAKE_EN1 = 0xa4;
const SAMPLING = 0x26; // in WAKE_EN0: the ADC's two clocks, and the DMA's
const I2C0 = 0x40;
const PIO0 = 0x1000;
// MicroPython cannot run without RAM, the SIO, the ROM, the bus, the flash and the timer.
const VITAL = { [WAKE_EN0]: 0xf0880010, [WAKE_EN1]: 0x2023 };

const pllHz = (pll) => (pll.pwr & PLL_DOWN ? 0 : pll.frequency);

export class Clocks {
  /** Called after each write that may have started, stopped or retuned a clock. */
  onChange = () => {};
  #gates = { [WAKE_EN0]: 0xffffffff, [WAKE_EN1]: 0x7fff };

  constructor(chip) {
    this.chip = chip;
    const { clocks, pllSys, pllUsb } = chip;
    this.#extend(clocks, (offset, value) =>
      offset === ADC_DIVIDER ? clocks.adcDiv : (this.#gates[offset] ?? value),
    );
    for (const pll of [pllSys, pllUsb]) {
      // The SDK restarts only a PLL that has lost its lock.
      this.#extend(pll, (offset, value) =>
        offset === PLL_CONTROL && pll.pwr & PLL_DOWN ? value & ~PLL_LOCKED : value,
      );
    }
  }

  #extend(part, correct) {
    const [read, write] = [part.readUint32.bind(part), part.writeUint32.bind(part)];
    part.readUint32 = (offset) => correct(offset, read(offset));
    part.writeUint32 = (offset, value) => {
      if (offset in this.#gates) this.#gates[offset] = value >>> 0;
      else write(offset, value);
      this.onChange();
    };
  }

  /** 0 while no sample can be taken and stored. */
  get adcHz() {
    const { clocks, pllSys, pllUsb, roscFreq, xoscFreq } = this.chip;
    if (!(clocks.adcCtrl & ENABLED) || ~this.#gates[WAKE_EN0] & SAMPLING) return 0;
    const sourceHz = [pllHz(pllUsb), pllHz(pllSys), roscFreq, xoscFreq][(clocks.adcCtrl >> 5) & 7];
    return (sourceHz ?? 0) / ((clocks.adcDiv >> 8) & 3 || 4);
  }

  get usbRuns() {
    return Boolean(this.chip.clocks.usbCtrl & ENABLED);
  }

  /** Only lightsleep runs the system from the crystal with the ADC's clock stopped. */
  get setForSleep() {
    const { clkSys, clocks, xoscFreq } = this.chip;
    return clkSys <= xoscFreq && !(clocks.adcCtrl & ENABLED);
  }

  get starved() {
    return [WAKE_EN0, WAKE_EN1].some((offset) => ~this.#gates[offset] & VITAL[offset]);
  }

  pioRuns(index) {
    return Boolean(this.#gates[WAKE_EN0] & (PIO0 << index));
  }

  i2cRuns(bus) {
    return Boolean(this.#gates[WAKE_EN0] & (I2C0 << bus));
  }
}
