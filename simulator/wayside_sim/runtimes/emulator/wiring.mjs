// What is wired to the pins: signals on the ADC, levels on inputs, I2C parts, and a trace of outputs.
import { GPIOPinState } from './library.mjs';

const ADC_CONTROL = 0;
const START_ONE = 1 << 2;
const START_MANY = 1 << 3;
const CHANNEL_SHIFT = 12;
const UART_SENT = 1 << 5;
const MAX_TRACE = 100_000;

/** rp2040js never lets go of a UART's transmit interrupt, which hangs MicroPython's driver. */
function mendUart(chip, uart) {
  uart.checkInterrupts = () =>
    chip.setInterrupt(uart.irq, Boolean(uart.interruptStatus & uart.interruptMask));
  uart.onByte = () => {
    uart.interruptStatus |= UART_SENT;
    uart.checkInterrupts();
  };
}

export class Wiring {
  /** ADC counts when nothing plays: mid-rail on the three pins, VSYS / 3, and 27 degrees C. */
  levels = [2048, 2048, 2048, 1944, 876];
  clips = [[], [], [], [], []];
  driven = new Map();
  edges = [];
  outputs = new Array(30).fill(false);
  trace = [];
  parts = new Map();

  /** `now` gives the time in nanoseconds, which runs on through resets. */
  constructor(now) {
    this.now = now;
  }

  attach(chip) {
    this.chip = chip;
    this.attachAdc(chip.adc);
    chip.uart.forEach((uart) => mendUart(chip, uart));
    chip.i2c.forEach((bus) => this.attachI2c(bus));
    chip.gpio.forEach((pin, number) => {
      if (this.driven.has(number)) pin.setInputValue(this.driven.get(number));
      pin.addListener((state) => this.pinChanged(number, state));
    });
  }

  pinChanged(number, state) {
    this.record(number, state === GPIOPinState.High);
    if (this.driven.has(number)) return;
    const pin = this.chip.gpio[number];
    const high = state === GPIOPinState.High || state === GPIOPinState.InputPullUp;
    if (high !== pin.rawInputValue) pin.setInputValue(high);
  }

  record(number, high) {
    if (this.outputs[number] === high) return;
    this.outputs[number] = high;
    if (this.trace.length < MAX_TRACE) this.trace.push([this.now() / 1e6, number, high]);
  }

  releaseOutputs() {
    this.outputs.forEach((_, number) => this.record(number, false));
  }

  schedule(number, high, atNs) {
    let place = this.edges.length;
    while (place && this.edges[place - 1].atNs > atNs) place--;
    this.edges.splice(place, 0, { number, high, atNs });
  }

  get nextEdgeNs() {
    return this.edges[0]?.atNs ?? Infinity;
  }

  applyDueEdges() {
    while (this.nextEdgeNs <= this.now() + 1) {
      const { number, high } = this.edges.shift();
      this.driven.set(number, high);
      const pin = this.chip.gpio[number];
      if (high !== pin.rawInputValue) pin.setInputValue(high);
    }
  }

  /** Queue a clip. With no `startNs` it begins when the ADC next starts to run freely. */
  play(channel, samples, rateHz, startNs) {
    this.clips[channel] = this.clips[channel].filter((clip) => !this.isOver(clip));
    this.clips[channel].push({ samples, rateHz, startNs });
  }

  // The hundredth keeps a converter that runs at the clip's own rate off the rounding edge.
  position(clip) {
    return Math.floor(((this.now() - clip.startNs) * clip.rateHz) / 1e9 + 0.01);
  }

  isOver(clip) {
    return clip.startNs !== null && this.position(clip) >= clip.samples.length;
  }

  sample(channel) {
    const clips = this.clips[channel];
    while (clips.length && this.isOver(clips[0])) clips.shift();
    for (const clip of clips) {
      const counts = clip.startNs === null ? undefined : clip.samples[this.position(clip)];
      if (counts !== undefined) return counts;
    }
    return this.levels[channel];
  }

  attachAdc(adc) {
    const convert = adc.onADCRead;
    adc.onADCRead = (channel) => {
      adc.channelValues[channel] = this.sample(channel);
      convert(channel);
    };
    const write = adc.writeUint32.bind(adc);
    adc.writeUint32 = (offset, value) => {
      if (offset === ADC_CONTROL && value & ~adc.cs & START_MANY) {
        for (const clips of this.clips) {
          const waiting = clips.find((clip) => clip.startNs === null);
          if (waiting) waiting.startNs = this.now();
        }
      }
      write(offset, value);
      adc.cs &= ~START_ONE; // it clears itself on the chip
    };
    // rp2040js 1.4.3 masks the channel wrongly, so its round robin never leaves channel 0.
    Object.defineProperty(adc, 'activeChannel', {
      get: () => (adc.cs >> CHANNEL_SHIFT) & 7,
      set: (channel) => (adc.cs = (adc.cs & ~(7 << CHANNEL_SHIFT)) | (channel << CHANNEL_SHIFT)),
    });
  }

  /** A part is 256 registers: a write's first byte picks one, and each access moves to the next. */
  attachI2c(bus) {
    let part;
    let choosing = false;
    bus.onConnect = (address) => {
      part = this.parts.get(address);
      choosing = true;
      bus.completeConnect(Boolean(part));
    };
    bus.onWriteByte = (value) => {
      if (part && choosing) part.pointer = value;
      else if (part) part.registers[part.pointer++ & 255] = value;
      choosing = false;
      bus.completeWrite(Boolean(part));
    };
    bus.onReadByte = () => bus.completeRead(part?.registers[part.pointer++ & 255] ?? 0xff);
  }
}
