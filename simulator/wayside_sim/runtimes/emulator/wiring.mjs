// What is wired to the digital pins: levels on inputs, and a trace of outputs.
import { GPIOPinState } from './library.mjs';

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
  driven = new Map();
  edges = [];
  /** When each output went high, or null while it is not. */
  highSinceNs = new Array(30).fill(null);
  trace = [];
  onOutput = () => {};
  onInput = () => {};

  /** `now` gives the time in nanoseconds, which runs on through resets. */
  constructor(now) {
    this.now = now;
  }

  attach(chip) {
    this.chip = chip;
    chip.uart.forEach((uart) => mendUart(chip, uart));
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
    if ((this.highSinceNs[number] !== null) === high) return;
    this.highSinceNs[number] = high ? this.now() : null;
    this.#tell(number, high);
  }

  #tell(number, high) {
    if (this.trace.length < MAX_TRACE) this.trace.push([this.now() / 1e6, number, high]);
    this.onOutput(number, high);
  }

  get highPins() {
    return this.highSinceNs.flatMap((sinceNs, number) => (sinceNs === null ? [] : [number]));
  }

  releaseOutputs() {
    const pins = this.highPins;
    this.highSinceNs.fill(null); // all at once
    pins.forEach((number) => this.#tell(number, false));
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
      this.onInput(number, high);
    }
  }
}
