// A board that runs by itself, with its serial port on a loopback socket.
import net from 'node:net';

const SLICE_MS = 5; // of real time, between looks at the socket
const MAX_LAG_NS = 50e6; // time lost to a slow computer is not made up in a rush
// A board that a tool has stopped resets itself after 40 s of silence, by its own clock.
const STOPPED_SPEED = 4;
const RAW_REPL = 1;
const MAX_UNSENT_BYTES = 1 << 16;

export class Port {
  /** Like a real port it serves one program at a time. The others wait for their turn. */
  #clients = [];
  #unplugging = null;

  /** `speed` caps emulated seconds per real second. `unplugS` after use, the cable is pulled. */
  constructor(board, speed, unplugS) {
    this.unplugS = unplugS;
    this.board = board;
    this.speed = speed;
    this.server = net.createServer({ noDelay: true, pauseOnConnect: true }, (c) => this.#add(c));
    board.usb.onData = (data) => this.#send(data);
    board.onDisconnect = () => this.#clients[0]?.destroy();
    this.refresh();
  }

  async listen(number) {
    await new Promise((resolve, reject) => {
      this.server.once('error', reject).listen(number, '127.0.0.1', resolve);
    });
    this.dueNs = this.board.nowNs;
    this.lastMs = performance.now();
    this.#run();
    return this.server.address().port;
  }

  #add(client) {
    client.on('error', () => {}); // 'close' follows
    client.on('data', (data) => {
      client.stoppedBoard ||= data.includes(RAW_REPL);
      this.board.usb.send(data);
    });
    client.on('drain', () => this.refresh());
    client.on('close', () => {
      this.#clients = this.#clients.filter((other) => other !== client);
      this.refresh();
    });
    this.#clients.push(client);
    this.refresh();
  }

  #send(data) {
    const [client] = this.#clients;
    client?.write(data);
    if (client?.writableLength > MAX_UNSENT_BYTES) this.board.setUsb('unread');
  }

  refresh() {
    const [client] = this.#clients;
    if (this.unplugS !== null) this.#followUse(client);
    if (this.board.usb.state === 'unplugged' || !this.board.powered) return client?.destroy();
    client?.resume();
    this.board.setUsb(client ? 'open' : 'closed');
  }

  /** Tools close the port and open it again between their steps, hence the delay. */
  #followUse(client) {
    clearTimeout(this.#unplugging);
    if (client) this.board.setUsb('open');
    else this.#unplugging = setTimeout(() => this.board.setUsb('unplugged'), this.unplugS * 1000);
  }

  #run() {
    const { board } = this;
    const startMs = performance.now();
    const speed = Math.min(this.speed, this.#clients[0]?.stoppedBoard ? STOPPED_SPEED : Infinity);
    this.dueNs += (startMs - this.lastMs) * 1e6 * speed;
    this.dueNs = Math.min(this.dueNs, board.nowNs + MAX_LAG_NS * speed);
    this.lastMs = startMs;
    const behind = () => board.nowNs < this.dueNs - 1;
    while (behind() && performance.now() - startMs < SLICE_MS) board.step(this.dueNs);
    if (behind()) setImmediate(() => this.#run());
    else setTimeout(() => this.#run(), this.#clients.length ? 1 : SLICE_MS);
  }
}
