// The I2C buses, and the parts on them.
const I2C_FUNCTION = 3;

/** Registers: a write's first byte picks one, and each access moves on to the next. */
export class RegisterPart {
  pointer = 0;
  /** The GPIOs of SDA and SCL. With none, the part is on both buses. */
  pins = [];

  constructor(registers, count = 256) {
    this.registers = registers;
    this.count = count;
  }

  start() {}

  stop() {}

  read(register) {
    return this.registers[register] ?? 0xff;
  }

  write(register, value) {
    this.registers[register] = value;
  }

  nextRegister() {
    const register = this.pointer;
    this.pointer = (register + 1) % this.count;
    return register;
  }
}

/** `parts` are by address. `onStop` is called at the end of each transfer. */
export function attachI2c(chip, clocks, parts, onStop) {
  chip.i2c.forEach((bus, number) => {
    const reaches = (pin) =>
      ((pin >> 1) & 1) === number && chip.gpio[pin].functionSelect === I2C_FUNCTION;
    let part;
    let choosing = false;
    bus.onConnect = (address) => {
      part = parts.get(address);
      if (!clocks.i2cRuns(number) || !part?.pins.every(reaches)) part = undefined;
      part?.start();
      choosing = true;
      bus.completeConnect(Boolean(part));
    };
    bus.onWriteByte = (value) => {
      if (part && choosing) part.pointer = value;
      else part?.write(part.nextRegister(), value);
      choosing = false;
      bus.completeWrite(Boolean(part));
    };
    bus.onReadByte = () => bus.completeRead(part ? part.read(part.nextRegister()) : 0xff);
    bus.onStop = () => {
      part?.stop();
      onStop();
      bus.completeStop();
    };
  });
}
