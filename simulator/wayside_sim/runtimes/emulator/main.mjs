// node main.mjs CACHE FLASH fast|reference
// Takes one JSON request a line from pico.py and answers each. Ends when its input does.
import readline from 'node:readline';
import { Board } from './board.mjs';
import { RegisterPart } from './i2c.mjs';
import { Port } from './port.mjs';

const board = new Board(process.argv[3], process.argv[4] === 'fast');
let port = null;
let output = '';
board.usb.onData = (data) => (output += data.toString('latin1'));

const nanoseconds = (ms) => (ms === null ? board.nowNs : ms * 1e6);

const bytesOf = (base64) => Uint8Array.from(Buffer.from(base64, 'base64')).buffer;

const requests = {
  start: ({ usb, latch, rtc, microphones }) => board.start(usb, latch, rtc, microphones),
  /** Bytes travel as Latin-1 text. Output past `until` is kept for the next run. */
  run({ ms, until, stopAtReset, timeoutS }) {
    const endNs = board.nowNs + ms * 1e6;
    const deadlineMs = performance.now() + timeoutS * 1000;
    const { resets, fault } = board;
    const { cut } = board.supply;
    let found = -1;
    let searched = 0;
    let stop = null;
    while (!stop) {
      if (until !== null) found = output.indexOf(until, Math.max(0, searched - until.length));
      searched = output.length;
      if (found >= 0) stop = 'found';
      else if (board.supply.cut && !cut) stop = 'power';
      else if (board.fault && !fault) stop = 'fault';
      else if (stopAtReset && board.resets !== resets) stop = 'reset';
      else if (board.nowNs >= endNs - 1) stop = 'time';
      else if (performance.now() > deadlineMs) stop = 'timeout';
      else board.step(endNs);
    }
    const text = found >= 0 ? output.slice(0, found + until.length) : output;
    output = output.slice(text.length);
    return { text, stop, fault: board.fault };
  },
  write: ({ data }) => board.usb.send(Buffer.from(data, 'latin1')),
  status: () => ({
    time_ms: board.nowNs / 1e6,
    ...board.meter.status,
    cycles: board.cycles,
    resets: board.resets,
    flash_writes: board.flash.writes,
    powered: board.powered,
    clock_hz: Math.round(board.chip.clkSys),
    i2s_frames: board.i2s.frames,
    fastest_sck_hz: board.i2s.fastestSckHz,
    uart_baud: board.chip.uart.map((uart) => (uart.baudDivider ? uart.baudRate : 0)),
  }),
  pin: ({ pin, high, atMs }) => board.wiring.schedule(pin, high, nanoseconds(atMs)),
  trace: () => board.wiring.trace,
  powerTrace: () => board.supply.trace,
  streamStarts: () => [...board.analog.startsMs, ...board.i2s.microphones.startsMs],
  erases: () => board.flash.erases,
  rtc: () => board.supply.rtc?.utcS,
  settling: ({ channel, ...how }) => void (board.analog.settling[channel] = how),
  level: ({ channel, counts }) => void (board.analog.levels[channel] = counts),
  play({ channel, samples, rateHz, atMs, withStream, over }) {
    const counts = new Uint16Array(bytesOf(samples));
    board.analog.play(channel, counts, rateHz, withStream ? null : nanoseconds(atMs), over);
  },
  playI2s({ samples, atMs, withStream }) {
    board.i2s.microphones.play(new Int16Array(bytesOf(samples)), withStream ? null : nanoseconds(atMs));
  },
  i2c: ({ address, registers }) => void board.parts.set(address, new RegisterPart(registers)),
  usb({ state }) {
    board.setUsb(state);
    port?.refresh();
  },
  batteryLevel: ({ counts }) => void (board.analog.batteryLevel = counts),
  battery: ({ fitted }) => board.setBattery(fitted),
  cut: ({ writes }) => void (board.flash.cutAtWrite = board.flash.writes + writes),
  eraseTime: ({ ms }) => void (board.flash.eraseNs = ms * 1e6),
  powerCycle: () => board.powerCycle(),
  serve({ number, speed, unplugS }) {
    port = new Port(board, speed, unplugS);
    return port.listen(number);
  },
};

process.on('SIGINT', () => {}); // Ctrl-C is for the Python program, which then closes our input
process.stdout.on('error', () => process.exit(0));
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { request, ...details } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: (await requests[request](details)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
process.exit(0);
