// The computer's end of the USB cable, and of the serial port on it.
import { USBCDC } from './library.mjs';

const DTR_AND_RTS = 3;

export class UsbHost {
  /** 'open', 'unread' (open, but nothing takes the data), 'closed' or 'unplugged'. */
  state = 'open';
  /** The controller needs a system clock of 48 MHz. Below that, nothing passes. */
  tooSlow = false;
  onData = () => {};
  input = Buffer.alloc(0);

  attach(chip) {
    this.controller = chip.usbCtrl;
    this.cdc = null;
    this.ready = false;
    this.input = Buffer.alloc(0);
    this.unread = [];
    this.unacknowledged = false;
    // rp2040js takes every packet at once. A real host takes none that nobody reads.
    this.acknowledge = this.controller.indicateBufferReady.bind(this.controller);
    this.controller.indicateBufferReady = (endpoint, out) => {
      if (!out && endpoint === this.cdc?.inEndpoint && !this.flowing) {
        this.unacknowledged = true;
      } else this.acknowledge(endpoint, out);
    };
    this.setState(this.state);
  }

  get flowing() {
    return this.state === 'open' && !this.tooSlow;
  }

  get portIsOpen() {
    return this.state === 'open' || this.state === 'unread';
  }

  setState(state) {
    const wasOpen = this.portIsOpen;
    this.state = state;
    if (!this.cdc && state !== 'unplugged') this.enumerate();
    if (this.ready && wasOpen !== this.portIsOpen) this.lineStateIsStale = true;
  }

  enumerate() {
    const cdc = (this.cdc = new USBCDC(this.controller));
    const setLineState = cdc.cdcSetControlLineState.bind(cdc);
    cdc.cdcSetControlLineState = () => setLineState(this.portIsOpen ? DTR_AND_RTS : 0);
    cdc.onDeviceConnected = () => (this.ready = true);
    cdc.onSerialData = (data) => {
      if (this.flowing) this.onData(Buffer.from(data));
      else this.unread.push(Buffer.from(data));
    };
    if (this.controller.mainCtrl & 1) this.controller.resetDevice();
  }

  send(data) {
    this.input = Buffer.concat([this.input, data]);
  }

  /** Called once a USB frame, which is a millisecond. */
  exchange() {
    if (!this.ready || this.tooSlow) return;
    if (this.lineStateIsStale) {
      this.lineStateIsStale = false;
      this.cdc.cdcSetControlLineState();
      return;
    }
    if (this.state === 'open') {
      this.unread.splice(0).forEach((data) => this.onData(data));
      if (this.unacknowledged) this.acknowledge(this.cdc.inEndpoint, false);
      this.unacknowledged = false;
    }
    const queue = this.cdc.txFIFO;
    const count = Math.min(this.input.length, queue.size - queue.itemCount);
    if (!count || this.state === 'unplugged') return;
    for (let i = 0; i < count - 1; i++) queue.push(this.input[i]);
    this.cdc.sendSerialByte(this.input[count - 1]);
    this.input = this.input.subarray(count);
  }

  /** Whether the next frame has anything to do. */
  get busy() {
    if (this.state === 'unplugged' || this.tooSlow) return false;
    const toRelease = this.state === 'open' && this.unacknowledged;
    return this.input.length > 0 || this.lineStateIsStale || toRelease;
  }
}
