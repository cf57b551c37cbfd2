// Battery-backed real-time clocks, register by register: Maxim's DS3231 and NXP's PCF85063A.
import { RegisterPart } from './i2c.mjs';

const fromBcd = (byte) => (byte >> 4) * 10 + (byte & 15);
const toBcd = (number) => (Math.floor(number / 10) << 4) | number % 10;
const PM = 0x20;
const IGNORED = 0x80; // in an alarm's register: that field need not match

/** A calendar of 2000 to 2099. A subclass says where its fields are, and what a second raises. */
class Calendar extends RegisterPart {
  /** Whether the board, and so the part's main supply, is on. */
  mains = true;
  #inTransfer = false;
  #tickNs;

  /** `now` gives nanoseconds. The crystal is `ppm` fast. */
  constructor(registers, now, ppm) {
    super(registers, registers.length);
    this.now = now;
    this.secondNs = 1e9 / (1 + ppm / 1e6);
    this.tickIn(1);
  }

  tickIn(seconds) {
    this.#tickNs = this.now() + seconds * this.secondNs;
  }

  /** A transfer sees one moment throughout: a tick that falls in it is counted at its end. */
  start() {
    this.#inTransfer = true;
  }

  stop() {
    this.#inTransfer = false;
  }

  get nextEventNs() {
    return this.#inTransfer ? Infinity : this.#tickNs;
  }

  advance() {
    while (this.nextEventNs <= this.now() + 1) {
      this.#tickNs += this.secondNs;
      if (this.running) this.#tick();
    }
  }

  #field(name, mask) {
    return fromBcd(this.registers[this.at[name]] & mask);
  }

  #wholeSeconds() {
    const hour = this.twelveHours
      ? (this.#field('hour', 0x1f) % 12) + (this.registers[this.at.hour] & PM ? 12 : 0)
      : this.#field('hour', 0x3f);
    const day = [2000 + this.#field('year', 0xff), this.#field('month', 0x1f) - 1];
    const time = [hour, this.#field('minute', 0x7f), this.#field('second', 0x7f)];
    return Date.UTC(...day, this.#field('day', 0x3f), ...time) / 1000;
  }

  #show(utcS) {
    const date = new Date(utcS * 1000);
    const put = (name, mask, value) =>
      (this.registers[this.at[name]] = (this.registers[this.at[name]] & ~mask) | value);
    const hour = date.getUTCHours();
    put('second', 0x7f, toBcd(date.getUTCSeconds()));
    put('minute', 0x7f, toBcd(date.getUTCMinutes()));
    put('hour', 0x3f, this.twelveHours ? toBcd(hour % 12 || 12) | (hour < 12 ? 0 : PM) : toBcd(hour));
    put('day', 0x3f, toBcd(date.getUTCDate()));
    put('month', 0x1f, toBcd(date.getUTCMonth() + 1));
    put('year', 0xff, toBcd(date.getUTCFullYear() % 100));
  }

  #tick() {
    const utcS = this.#wholeSeconds() + 1;
    const alarmed = this.alarmMatches();
    this.#show(utcS);
    if (utcS % 86400 === 0) {
      const { weekday } = this.at;
      const first = this.firstWeekday;
      this.registers[weekday] = ((this.registers[weekday] - first + 1) % 7) + first;
    }
    this.ticked(utcS, alarmed);
  }

  /** Whether the alarm's `register` is ignored, or equals the time's field `name`. */
  matches(register, name, mask) {
    const wanted = this.registers[register];
    return Boolean(wanted & IGNORED) || !((wanted ^ this.registers[this.at[name]]) & mask);
  }

  /** The time shown, with its fraction; null while the part says that its oscillator stopped. */
  get utcS() {
    return this.lost ? null : this.#wholeSeconds() + 1 - (this.#tickNs - this.now()) / this.secondNs;
  }

  /** As if it had been set on another day. */
  set utcS(utcS) {
    this.#show(Math.floor(utcS));
    this.registers[this.at.weekday] = new Date(utcS * 1000).getUTCDay() + this.firstWeekday;
    this.registers[this.lostFlagAt] &= 0x7f;
    this.tickIn(1 - (utcS % 1));
  }

  get lost() {
    return Boolean(this.registers[this.lostFlagAt] & 0x80);
  }
}

const DS = { CONTROL: 0x0e, STATUS: 0x0f, EOSC: 0x80, BBSQW: 0x40, INTCN: 4, OSF: 0x80, FLAGS: 0x83 };
// The bits that a write can change. CONV, which clears itself, is left out.
const DS_WRITABLE = [0x7f, 0x7f, 0x7f, 7, 0x3f, 0x9f, 0xff, ...Array(7).fill(0xff), 0xdf, 0x8b, 0xff];

class Ds3231 extends Calendar {
  address = 0x68;
  at = { second: 0, minute: 1, hour: 2, weekday: 3, day: 4, month: 5, year: 6 };
  firstWeekday = 1;
  lostFlagAt = DS.STATUS;

  constructor(now, ppm) {
    super([0, 0, 0, 1, 1, 1, 0, ...Array(7).fill(0), 0x1c, 0x88, 0, 25, 0], now, ppm);
  }

  get twelveHours() {
    return Boolean(this.registers[this.at.hour] & 0x40);
  }

  get running() {
    return this.mains || !(this.registers[DS.CONTROL] & DS.EOSC);
  }

  advance() {
    if (!this.running) this.registers[DS.STATUS] |= DS.OSF;
    super.advance();
  }

  write(register, value) {
    if (register >= DS_WRITABLE.length) return;
    // A flag can be cleared, and not set.
    if (register === DS.STATUS) value &= this.registers[register] | ~DS.FLAGS;
    this.registers[register] = value & DS_WRITABLE[register];
    if (register === this.at.second) this.tickIn(1);
  }

  /** From its minutes on, each of the two alarms has the same three registers. */
  #alarmAt(minutes) {
    const byWeekday = this.registers[minutes + 2] & 0x40;
    return (
      this.matches(minutes, 'minute', 0x7f) &&
      this.matches(minutes + 1, 'hour', 0x7f) &&
      (byWeekday ? this.matches(minutes + 2, 'weekday', 15) : this.matches(minutes + 2, 'day', 0x3f))
    );
  }

  alarmMatches() {
    return this.matches(0x07, 'second', 0x7f) && this.#alarmAt(0x08);
  }

  ticked(utcS) {
    if (this.alarmMatches()) this.registers[DS.STATUS] |= 1;
    if (utcS % 60 === 0 && this.#alarmAt(0x0b)) this.registers[DS.STATUS] |= 2;
  }

  /** INT/SQW is low. Without INTCN it is a square wave, and on the coin cell it needs BBSQW. */
  get interrupting() {
    const [control, status] = this.registers.slice(DS.CONTROL);
    if (!this.mains && !(control & DS.BBSQW)) return false;
    return !(control & DS.INTCN) || Boolean(control & status & 3);
  }
}

const PCF = { CONTROL_1: 0, CONTROL_2: 1, ALARM: 0x0b, TIMER_VALUE: 0x10, TIMER_MODE: 0x11 };
const [STOP, SOFTWARE_RESET, TWELVE_HOURS] = [0x20, 0x58, 2];
const [AIE, AF, MINUTE, HALF_MINUTE, TF] = [0x80, 0x40, 0x20, 0x10, 8];
const [TIMER_ON, TIMER_INTERRUPT, PULSED] = [4, 2, 1];
const PCF_AT_RESET = [0, 0, 0, 0, 0x80, 0, 0, 1, 6, 1, 0, ...Array(5).fill(IGNORED), 0, 0x18];
const PCF_WRITABLE = [
  ...[0xa7, 0xff, 0xff, 0xff, 0xff, 0x7f, 0x3f, 0x3f, 7, 0x1f, 0xff],
  ...[0xff, 0xff, 0xbf, 0xbf, 0x87, 0xff, 0x1f],
];
const FIRST_TICK_S = 0.5079; // after STOP is released

class Pcf85063a extends Calendar {
  address = 0x51;
  at = { second: 4, minute: 5, hour: 6, day: 7, weekday: 8, month: 9, year: 10 };
  firstWeekday = 0;
  lostFlagAt = 4;
  #reload = 0;

  constructor(now, ppm) {
    super([...PCF_AT_RESET], now, ppm);
  }

  get twelveHours() {
    return Boolean(this.registers[PCF.CONTROL_1] & TWELVE_HOURS);
  }

  get running() {
    return !(this.registers[PCF.CONTROL_1] & STOP);
  }

  write(register, value) {
    if (register >= PCF_WRITABLE.length) return;
    if (register === PCF.CONTROL_1) {
      if (value === SOFTWARE_RESET) return void (this.registers = [...PCF_AT_RESET]);
      if (!this.running && !(value & STOP)) this.tickIn(FIRST_TICK_S);
    }
    // A flag can be cleared, and not set.
    if (register === PCF.CONTROL_2) value &= this.registers[register] | ~(AF | TF);
    if (register === PCF.TIMER_VALUE) this.#reload = value;
    this.registers[register] = value & PCF_WRITABLE[register];
  }

  alarmMatches() {
    const fields = ['second', 'minute', 'hour', 'day', 'weekday'];
    return (
      fields.some((_, at) => !(this.registers[PCF.ALARM + at] & IGNORED)) &&
      fields.every((name, at) => this.matches(PCF.ALARM + at, name, 0x7f))
    );
  }

  /** The alarm is raised only as the time steps into a match. */
  ticked(utcS, matchedBefore) {
    const { registers } = this;
    const control = registers[PCF.CONTROL_2];
    const everyS = control & HALF_MINUTE ? 30 : control & MINUTE ? 60 : Infinity;
    if (this.alarmMatches() && !matchedBefore) registers[PCF.CONTROL_2] |= AF;
    if (this.#timerEnds(utcS) || utcS % everyS === 0) registers[PCF.CONTROL_2] |= TF;
  }

  /** The countdown from the 4,096 Hz and 64 Hz sources is brought up to date once a second. */
  #timerEnds(utcS) {
    const { registers } = this;
    const mode = registers[PCF.TIMER_MODE];
    if (!(mode & TIMER_ON) || !this.#reload) return false;
    const left = registers[PCF.TIMER_VALUE] - [4096, 64, 1, utcS % 60 ? 0 : 1][mode >> 3];
    registers[PCF.TIMER_VALUE] = left > 0 ? left : this.#reload + (left % this.#reload);
    return left <= 0;
  }

  /** INT is low. A pulsed interrupt is too short to start a board, and is left out. */
  get interrupting() {
    const [control, mode] = [this.registers[PCF.CONTROL_2], this.registers[PCF.TIMER_MODE]];
    const timed = (mode & TIMER_INTERRUPT || control & (MINUTE | HALF_MINUTE)) && !(mode & PULSED);
    return Boolean((control & AIE && control & AF) || (timed && control & TF));
  }
}

export function makeRtc({ chip, utc_s, ppm, pins }, now) {
  const rtc = new { ds3231: Ds3231, pcf85063a: Pcf85063a }[chip](now, ppm);
  rtc.pins = pins;
  if (utc_s !== null) rtc.utcS = utc_s;
  return rtc;
}
