// A fast path through ARMv6-M's ordinary instructions, with rp2040js's results and cycle counts.
// Whatever touches a peripheral, an exception or a special register is left to rp2040js.
import { RAM_BYTES, buffer, registers } from './memory.mjs';

const r = new Int32Array(registers.buffer);
const bytes = new Uint8Array(buffer);
const halves = new Uint16Array(buffer);
const words = new Int32Array(buffer);
const RAM_END = RAM_BYTES; // a local constant is folded into the code; an import is not
const NOT_MEMORY = 0xcfe00000 | 0;
const SIGN = 1 << 31;

const place = (address) => ((address >>> 7) & 0x600000) | (address & 0x1fffff);
const inRam = (address) => (address ^ 0x20000000) >= 0 && (address ^ 0x20000000) < RAM_END;
const carry = (a, b, sum) => ((a & b) | ((a | b) & ~sum)) >>> 31;
const overflow = (a, b, sum) => (a ^ sum) & (b ^ sum);
const bitCounts = Uint8Array.from({ length: 512 }, (_, n) => n.toString(2).split('1').length - 1);

// Kinds of memory access, numbered as in the register-offset encodings.
const ALIGNMENT = Uint8Array.of(3, 1, 0, 0, 3, 1, 0, 1);

/**
 * Run until `budget` cycles are used or an instruction needs rp2040js. Returns the cycles used.
 * An unaligned access, which is a hard fault on this processor, sets `core.unaligned`.
 */
export function runFast(core, budget) {
  // Flags: N is the sign of n, Z is whether z is zero, C is c, V is the sign of v.
  let n = core.N ? -1 : 0, z = core.Z ? 0 : 1, c = core.C ? 1 : 0, v = core.V ? -1 : 0;
  let pc = r[15] & ~1, used = 0;

  running: while (used < budget && (pc & NOT_MEMORY) === 0) {
    const op = halves[place(pc) >> 1];
    const low = op & 7, middle = (op >> 3) & 7;
    let a = 0, b = 0, address = 0, kind = -1, target = low;

    switch (op >> 11) {
      case 0: // LSLS immediate
        a = r[middle]; b = (op >> 6) & 31;
        if (b) c = (a >>> (32 - b)) & 1;
        r[low] = n = z = a << b;
        break;
      case 1: // LSRS immediate
        a = r[middle]; b = ((op >> 6) - 1) & 31;
        c = (a >> b) & 1;
        r[low] = n = z = (a >>> b) >>> 1;
        break;
      case 2: // ASRS immediate
        a = r[middle]; b = ((op >> 6) - 1) & 31;
        c = (a >> b) & 1;
        r[low] = n = z = (a >> b) >> 1;
        break;
      case 3: // ADDS, SUBS: register or three-bit immediate
        a = r[middle]; b = op & 0x400 ? (op >> 6) & 7 : r[(op >> 6) & 7];
        if (op & 0x200) { n = (a - b) | 0; b = ~b; } else n = (a + b) | 0;
        r[low] = z = n; c = carry(a, b, n); v = overflow(a, b, n);
        break;
      case 4: // MOVS immediate
        r[(op >> 8) & 7] = n = z = op & 255;
        break;
      case 5: // CMP immediate
        a = r[(op >> 8) & 7]; b = op & 255;
        n = z = (a - b) | 0; c = carry(a, ~b, n); v = overflow(a, ~b, n);
        break;
      case 6: // ADDS immediate
        a = r[(op >> 8) & 7]; b = op & 255;
        r[(op >> 8) & 7] = n = z = (a + b) | 0; c = carry(a, b, n); v = overflow(a, b, n);
        break;
      case 7: // SUBS immediate
        a = r[(op >> 8) & 7]; b = op & 255;
        r[(op >> 8) & 7] = n = z = (a - b) | 0; c = carry(a, ~b, n); v = overflow(a, ~b, n);
        break;
      case 8:
        if (op & 0x400) { // ADD, CMP, MOV, BX and BLX, which reach the high registers
          const first = low | ((op >> 4) & 8), second = (op >> 3) & 15, form = (op >> 8) & 3;
          if (second === 15) break running;
          b = r[second];
          if (form === 3) {
            if (b < 0 || low) break running; // a return from an exception
            if (op & 0x80) r[14] = (pc + 2) | 1;
            pc = b & ~1; used += 2;
            continue;
          }
          if (first === 15) {
            if (form !== 2) break running;
            pc = b & ~1; used += 2;
            continue;
          }
          a = r[first];
          if (form === 1) {
            n = z = (a - b) | 0; c = carry(a, ~b, n); v = overflow(a, ~b, n);
          } else {
            r[first] = (form === 0 ? a + b : b) & (first === 13 ? ~3 : -1);
          }
          break;
        }
        a = r[low]; b = r[middle];
        switch ((op >> 6) & 15) {
          case 0: r[low] = n = a & b; break; // ANDS
          case 1: r[low] = n = a ^ b; break; // EORS
          case 2: // LSLS
            if ((b &= 255) > 31) break running;
            if (b) c = (a >>> (32 - b)) & 1;
            r[low] = n = a << b;
            break;
          case 3: // LSRS
            if ((b &= 255) > 31) break running;
            if (b) c = (a >> (b - 1)) & 1;
            r[low] = n = (a >>> b) | 0;
            break;
          case 4: // ASRS
            if ((b &= 255) > 31) break running;
            if (b) c = (a >> (b - 1)) & 1;
            r[low] = n = a >> b;
            break;
          case 5: // ADCS
            r[low] = n = (a + b + c) | 0; c = carry(a, b, n); v = overflow(a, b, n);
            break;
          case 6: // SBCS
            r[low] = n = (a + ~b + c) | 0; c = carry(a, ~b, n); v = overflow(a, ~b, n);
            break;
          case 7: break running; // RORS
          case 8: n = a & b; break; // TST
          case 9: // RSBS
            r[low] = n = (0 - b) | 0; c = carry(0, ~b, n); v = overflow(0, ~b, n);
            break;
          case 10: n = (a - b) | 0; c = carry(a, ~b, n); v = overflow(a, ~b, n); break; // CMP
          case 11: n = (a + b) | 0; c = carry(a, b, n); v = overflow(a, b, n); break; // CMN
          case 12: r[low] = n = a | b; break; // ORRS
          case 13: r[low] = n = Math.imul(a, b); break; // MULS
          case 14: r[low] = n = a & ~b; break; // BICS
          default: r[low] = n = ~b; // MVNS
        }
        z = n;
        break;
      case 9: // LDR literal
        kind = 4; target = (op >> 8) & 7; address = (((pc + 4) & ~3) + ((op & 255) << 2)) | 0;
        break;
      case 10: case 11: // loads and stores with a register offset
        kind = (op >> 9) & 7; address = (r[middle] + r[(op >> 6) & 7]) | 0;
        break;
      case 12: kind = 0; address = (r[middle] + ((op >> 4) & 124)) | 0; break; // STR
      case 13: kind = 4; address = (r[middle] + ((op >> 4) & 124)) | 0; break; // LDR
      case 14: kind = 2; address = (r[middle] + ((op >> 6) & 31)) | 0; break; // STRB
      case 15: kind = 6; address = (r[middle] + ((op >> 6) & 31)) | 0; break; // LDRB
      case 16: kind = 1; address = (r[middle] + ((op >> 5) & 62)) | 0; break; // STRH
      case 17: kind = 5; address = (r[middle] + ((op >> 5) & 62)) | 0; break; // LDRH
      case 18: case 19: // STR and LDR on the stack
        kind = (op >> 9) & 4; target = (op >> 8) & 7; address = (r[13] + ((op & 255) << 2)) | 0;
        break;
      case 20: r[(op >> 8) & 7] = ((pc + 4) & ~3) + ((op & 255) << 2); break; // ADR
      case 21: r[(op >> 8) & 7] = r[13] + ((op & 255) << 2); break; // ADD to a copy of SP
      case 22:
        if ((op & 0x700) === 0) { // ADD and SUB on SP
          r[13] += op & 0x80 ? -((op & 127) << 2) : (op & 127) << 2;
        } else if ((op & 0x700) === 0x200) { // SXTH, SXTB, UXTH, UXTB
          b = op & 0x40 ? 24 : 16; a = r[middle] << b;
          r[low] = op & 0x80 ? a >>> b : a >> b;
        } else if ((op & 0x600) === 0x400) { // PUSH
          address = (r[13] - 4 * bitCounts[op & 511]) | 0;
          if (!inRam(address)) break running;
          r[13] = address; a = place(address) >> 2;
          for (b = op & 255; b; b &= b - 1, used++) words[a++] = r[31 - Math.clz32(b & -b)];
          if (op & 256) words[a] = r[14];
        } else break running;
        break;
      case 23: // POP
        address = r[13];
        if ((op & 0x600) !== 0x400 || !inRam(address)) break running;
        a = place(address) >> 2;
        if (op & 256 && words[a + bitCounts[op & 255]] < 0) break running;
        for (b = op & 255; b; b &= b - 1, used++) r[31 - Math.clz32(b & -b)] = words[a++];
        r[13] = address + 4 * bitCounts[op & 511];
        if (op & 256) { pc = words[a] & ~1; used += 3; continue; }
        break;
      case 24: case 25: // STMIA, LDMIA
        target = (op >> 8) & 7; address = r[target];
        if (address & 3) { core.unaligned = true; break running; }
        if (op & 0x800 ? address & NOT_MEMORY : !inRam(address)) break running;
        a = place(address) >> 2;
        for (b = op & 255; b; b &= b - 1, a++, used++) {
          if (op & 0x800) r[31 - Math.clz32(b & -b)] = words[a];
          else words[a] = r[31 - Math.clz32(b & -b)];
        }
        if (!(op & (1 << target))) r[target] = address + 4 * bitCounts[op & 255];
        break;
      case 26: case 27: // B with a condition; an odd condition is the opposite of the even one
        switch ((op >> 9) & 7) {
          case 0: a = z === 0 ? 1 : 0; break;
          case 1: a = c; break;
          case 2: a = n >>> 31; break;
          case 3: a = v >>> 31; break;
          case 4: a = z === 0 ? 0 : c; break;
          case 5: a = (n ^ v) & SIGN ? 0 : 1; break;
          case 6: a = z === 0 || (n ^ v) & SIGN ? 0 : 1; break;
          default: break running;
        }
        if (a !== ((op >> 8) & 1)) { pc = (pc + 4 + ((op << 24) >> 23)) | 0; used += 2; continue; }
        break;
      case 28: // B
        pc = (pc + 4 + ((op << 21) >> 20)) | 0; used += 2;
        continue;
      case 30: // BL
        b = halves[place(pc + 2) >> 1];
        if ((b & 0xd000) !== 0xd000) break running;
        a = ((op << 21) >> 9) ^ ((~b & 0x2000) << 10) ^ ((~b & 0x800) << 11);
        r[14] = (pc + 4) | 1;
        pc = (pc + 4 + (a | ((b & 0x7ff) << 1))) | 0; used += 3;
        continue;
      default:
        break running;
    }

    if (kind >= 0) {
      if (address & ALIGNMENT[kind]) { core.unaligned = true; break; }
      if (kind < 3 ? !inRam(address) : address & NOT_MEMORY) break;
      a = place(address);
      if (kind === 4) r[target] = words[a >> 2];
      else if (kind === 0) words[a >> 2] = r[target];
      else if (kind === 6) r[target] = bytes[a];
      else if (kind === 5) r[target] = halves[a >> 1];
      else if (kind === 2) bytes[a] = r[target];
      else if (kind === 1) halves[a >> 1] = r[target];
      else if (kind === 3) r[target] = (bytes[a] << 24) >> 24;
      else r[target] = (halves[a >> 1] << 16) >> 16;
      used++;
    }
    pc = (pc + 2) | 0;
    used++;
  }

  r[15] = pc;
  core.N = n < 0; core.Z = z === 0; core.C = c !== 0; core.V = v < 0;
  core.cycles += used;
  return used;
}
