// An interpreter of ARMv6-M's ordinary instructions, in WebAssembly, with rp2040js's results and
// cycle counts. It leaves off at whatever touches a peripheral or an exception, or would fault.
import { RAM_AT, RAM_BYTES, STATE_AT } from './memory.mjs';
import {
  BYTE, HALF, SIGNED_BYTE, SIGNED_HALF, STORE_BYTE, STORE_HALF, STORE_WORD, WORD, add, and,
  atLeastUnsigned, below, block, call, countBits, differ, equal, go, goBy, goIf, isZero, less, load,
  local, loop, lowestBit, mul, not, or, sar, set, shl, shr, store, sub, when, xor,
} from './wasm.mjs';

// The words of the state, after r0 to r12. N and V are their words' signs, Z is whether its word
// is 0, and C is its word.
const [SP, LR, PC] = [13, 14, 15];
export const [N, Z, C, V, CYCLES_LEFT, PRIMASK, PENDING] = [16, 17, 18, 19, 20, 21, 22];
export const LOCALS = 11;
const [READ_SIO, WRITE_SIO] = [0, 1];
const NOT_MEMORY = 0xcfe00000; // an address with any of these bits is a peripheral's
const RAM_START = 0x20000000;
const SIO_START = 0xd0000000;

// `at` is the instruction's place in the buffer, and `at + base` its address.
const [at, base, op, left, n, z, c, v, a, b, x] = Array.from({ length: LOCALS }, (_, i) => local(i));
const IN_LOCALS = [[n, N], [z, Z], [c, C], [v, V], [left, CYCLES_LEFT]];

/** `count` bits of the instruction from bit `from`, times 2^`scale`. */
const bits = (from, count, scale = 0) =>
  and(from < scale ? shl(op, scale - from) : shr(op, from - scale), ((1 << count) - 1) << scale);
const signedBits = (count, scale) => sar(shl(op, 32 - count), 32 - count - scale);
// A register is named by its offset in the state.
const [low, middle, third, upper] = [0, 3, 6, 8].map((from) => bits(from, 3, 2));
const [anyFirst, anySecond] = [or(low, bits(7, 1, 5)), bits(3, 4, 2)];
const [sp, lr, pc] = [4 * SP, 4 * LR, 4 * PC];
const read = (register) => load(WORD, register, STATE_AT);
const write = (register, word) => store(STORE_WORD, register, word, STATE_AT);

const placed = (address) => or(and(shr(address, 7), 0x600000), and(address, 0x1fffff));
const spend = (cycles) => set(left, sub(left, cycles));
const leaveIf = (test) => goIf(test, 'leave');
const step = (cycles = 1, bytes = 2) => [spend(cycles), set(at, add(at, bytes)), go('next')];
const branch = (offset) => step(2, add(offset, 4));
const jump = (target, cycles) => [spend(cycles), write(pc, and(target, ~1)), go('enter')];
const link = (bytes) => write(lr, or(add(at, base, bytes), 1));
const nextHalf = load(HALF, at, 2);

/** Set N and Z, and `register` too unless it is null. */
const result = (register, word) => [set(n, word), set(z, n), register ? write(register, n) : []];

const sum = (register, first, second, carry = 0) => [
  set(a, first),
  set(b, second),
  result(register, add(a, b, carry)),
  set(c, shr(or(and(a, b), and(or(a, b), not(n))), 31)),
  set(v, and(xor(a, n), xor(b, n))),
];
const difference = (register, first, second, carry = 1) => sum(register, first, not(second), carry);

/** Shift `a` by `b`, which is under 32. */
const shift = (by) => [
  when(b, set(c, and(shr(a, by === shl ? sub(32, b) : sub(b, 1)), 1))),
  result(low, by(a, b)),
];
const shiftByRegister = (by) => [
  set(a, read(low)), set(b, and(read(middle), 255)), leaveIf(shr(b, 5)), shift(by),
];
/** A count of 0 means 32, so the last place is a step of its own. */
const shiftRight = (by) => [set(a, by(read(middle), sub(bits(6, 5), 1))), set(b, 1), shift(by)];
const extend = (by, count) => write(low, by(shl(read(middle), count), count));

// Of the SIO, only the core's number, the divider and the spinlocks, since time is nothing to them.
const leaveUnlessTimeless = [
  set(a, sub(a, SIO_START)),
  leaveIf(and(a, 3)),
  leaveIf(isZero(or(isZero(a), below(sub(a, 0x60), 0x1c), below(sub(a, 0x100), 0x80)))),
];
const alignment = (opcode) =>
  ({ [WORD]: 3, [STORE_WORD]: 3, [HALF]: 1, [SIGNED_HALF]: 1, [STORE_HALF]: 1 })[opcode] ?? 0;
const notRam = (mask) => or(atLeastUnsigned(sub(a, RAM_START), RAM_BYTES), and(a, mask));

const loadingOther = (opcode, register) =>
  opcode === WORD
    ? [leaveUnlessTimeless, write(register, call(READ_SIO, a, 0)), step()]
    : go('leave');
const storingOther = (opcode, register) =>
  opcode === STORE_WORD
    ? [leaveUnlessTimeless, set(x, call(WRITE_SIO, a, read(register))), step()]
    : go('leave');

const loading = (opcode, register, from, offset) => [
  set(a, add(from, offset)),
  when(and(a, NOT_MEMORY | alignment(opcode)), loadingOther(opcode, register)),
  write(register, load(opcode, placed(a))),
  step(2),
];

const storing = (opcode, register, to, offset) => [
  set(a, add(to, offset)),
  when(notRam(alignment(opcode)), storingOther(opcode, register)),
  store(opcode, sub(a, RAM_START), read(register), RAM_AT),
  step(2),
];

/** Move each listed register to or from the address `a`, which ends past the last. */
const each = (move) => [
  set(b, bits(0, 8)),
  spend(countBits(b)),
  loop(
    'each',
    when(b, move(shl(lowestBit(b), 2)), set(a, add(a, 4)), set(b, and(b, sub(b, 1))), go('each')),
  ),
];
const wordAt = (address) => load(WORD, placed(address));
const loadOne = (register) => write(register, wordAt(a));
const storeOne = (register) => store(STORE_WORD, placed(a), read(register));
const listBytes = (count) => shl(countBits(bits(0, count)), 2);
const writeBack = when(isZero(and(shr(op, bits(8, 3)), 1)), write(upper, a));
const push = [set(a, sub(read(sp), listBytes(9))), leaveIf(notRam(3)), write(sp, a), each(storeOne)];
const pop = [set(a, read(sp)), leaveIf(notRam(3))];
const leaveIfReturnFromException = (target) => leaveIf(less(target, 0));

const setAnyFirst = (word) => [
  set(x, word),
  when(equal(anyFirst, sp), set(x, and(x, ~3))),
  write(anyFirst, x),
];
const leaveIfPc = (...registers) => registers.map((register) => leaveIf(equal(register, pc)));
const readMask = write(and(shr(b, 6), 28), read(4 * PRIMASK));
const writeMask = [leaveIf(read(4 * PENDING)), write(4 * PRIMASK, and(read(low), 1))];

const signsAgree = isZero(less(xor(n, v), 0));
const [zero, notZero] = [isZero(z), differ(z, 0)];
/** An odd condition is the opposite of the even one before it. */
const CONDITIONS = [
  zero, c, less(n, 0), less(v, 0), and(notZero, c), signsAgree, and(notZero, signsAgree),
]
  .flatMap((test) => [test, isZero(test)])
  .map((test, number) => [(0xd0 | number).toString(2), when(test, branch(signedBits(8, 1)))]);

/** By the leading bits of their encodings, as in the architecture's manual. The first match holds. */
const INSTRUCTIONS = [
  ['00000', set(a, read(middle)), set(b, bits(6, 5)), shift(shl)], // LSLS
  ['00001', shiftRight(shr)], // LSRS
  ['00010', shiftRight(sar)], // ASRS
  ['0001100', sum(low, read(middle), read(third))], // ADDS
  ['0001101', difference(low, read(middle), read(third))], // SUBS
  ['0001110', sum(low, read(middle), bits(6, 3))],
  ['0001111', difference(low, read(middle), bits(6, 3))],
  ['00100', result(upper, bits(0, 8))], // MOVS
  ['00101', difference(null, read(upper), bits(0, 8))], // CMP
  ['00110', sum(upper, read(upper), bits(0, 8))],
  ['00111', difference(upper, read(upper), bits(0, 8))],
  ['0100000000', result(low, and(read(low), read(middle)))], // ANDS
  ['0100000001', result(low, xor(read(low), read(middle)))], // EORS
  ['0100000010', shiftByRegister(shl)],
  ['0100000011', shiftByRegister(shr)],
  ['0100000100', shiftByRegister(sar)],
  ['0100000101', sum(low, read(low), read(middle), c)], // ADCS
  ['0100000110', difference(low, read(low), read(middle), c)], // SBCS
  ['0100001000', result(null, and(read(low), read(middle)))], // TST
  ['0100001001', difference(low, 0, read(middle))], // RSBS
  ['0100001010', difference(null, read(low), read(middle))], // CMP
  ['0100001011', sum(null, read(low), read(middle))], // CMN
  ['0100001100', result(low, or(read(low), read(middle)))], // ORRS
  ['0100001101', result(low, mul(read(low), read(middle)))], // MULS
  ['0100001110', result(low, and(read(low), not(read(middle))))], // BICS
  ['0100001111', result(low, not(read(middle)))], // MVNS
  [
    '01000100', // ADD
    leaveIfPc(anyFirst, anySecond),
    setAnyFirst(add(read(anyFirst), read(anySecond))),
  ],
  [
    '01000101', // CMP
    leaveIfPc(anyFirst, anySecond),
    difference(null, read(anyFirst), read(anySecond)),
  ],
  [
    '01000110', // MOV
    leaveIfPc(anySecond),
    when(equal(anyFirst, pc), jump(read(anySecond), 2)),
    setAnyFirst(read(anySecond)),
  ],
  [
    '01000111', // BX, BLX
    leaveIfPc(anySecond),
    leaveIf(low),
    set(x, read(anySecond)),
    leaveIfReturnFromException(x),
    when(bits(7, 1), link(2)),
    jump(x, 2),
  ],
  ['01001', write(upper, load(WORD, add(and(at, ~3), bits(0, 8, 2)), 4)), step(2)], // LDR literal
  ['0101000', storing(STORE_WORD, low, read(middle), read(third))],
  ['0101001', storing(STORE_HALF, low, read(middle), read(third))],
  ['0101010', storing(STORE_BYTE, low, read(middle), read(third))],
  ['0101011', loading(SIGNED_BYTE, low, read(middle), read(third))],
  ['0101100', loading(WORD, low, read(middle), read(third))],
  ['0101101', loading(HALF, low, read(middle), read(third))],
  ['0101110', loading(BYTE, low, read(middle), read(third))],
  ['0101111', loading(SIGNED_HALF, low, read(middle), read(third))],
  ['01100', storing(STORE_WORD, low, read(middle), bits(6, 5, 2))],
  ['01101', loading(WORD, low, read(middle), bits(6, 5, 2))],
  ['01110', storing(STORE_BYTE, low, read(middle), bits(6, 5))],
  ['01111', loading(BYTE, low, read(middle), bits(6, 5))],
  ['10000', storing(STORE_HALF, low, read(middle), bits(6, 5, 1))],
  ['10001', loading(HALF, low, read(middle), bits(6, 5, 1))],
  ['10010', storing(STORE_WORD, upper, read(sp), bits(0, 8, 2))],
  ['10011', loading(WORD, upper, read(sp), bits(0, 8, 2))],
  ['10100', write(upper, add(and(at, ~3), base, 4, bits(0, 8, 2)))], // ADR
  ['10101', write(upper, add(read(sp), bits(0, 8, 2)))],
  ['101100000', write(sp, add(read(sp), bits(0, 7, 2)))],
  ['101100001', write(sp, sub(read(sp), bits(0, 7, 2)))],
  ['1011001000', extend(sar, 16)], // SXTH
  ['1011001001', extend(sar, 24)], // SXTB
  ['1011001010', extend(shr, 16)], // UXTH
  ['1011001011', extend(shr, 24)], // UXTB
  ['10110100', push],
  ['10110101', push, storeOne(lr)],
  ['1011011001', leaveIf(differ(op, 0xb672)), write(4 * PRIMASK, 1)], // CPSID
  ['10111100', pop, each(loadOne), write(sp, a)],
  [
    '10111101', // POP, with PC
    pop,
    set(x, wordAt(add(a, listBytes(8)))),
    leaveIfReturnFromException(x),
    each(loadOne),
    write(sp, add(a, 4)),
    jump(x, 3),
  ],
  ['11000', set(a, read(upper)), leaveIf(notRam(3)), each(storeOne), writeBack], // STMIA
  [
    '11001', // LDMIA
    set(a, read(upper)),
    leaveIf(and(a, NOT_MEMORY | 3)),
    each(loadOne),
    writeBack,
  ],
  ...CONDITIONS,
  ['11100', branch(signedBits(11, 1))],
  [
    '11110',
    set(b, nextHalf),
    when( // BL
      equal(and(b, 0xd000), 0xd000),
      set(a, xor(signedBits(11, 12), shl(and(not(b), 0x2000), 10), shl(and(not(b), 0x800), 11))),
      link(4),
      jump(add(at, base, 4, or(a, shl(and(b, 0x7ff), 1))), 3),
    ),
    set(a, or(shl(op, 16), b)),
    when(equal(and(a, ~15), 0xf3bf8f50), step(3, 4)), // DMB
    when(equal(and(a, ~0x700), 0xf3ef8010), readMask, step(3, 4)), // MRS
    when(equal(and(a, ~0x70000), 0xf3808810), writeMask, step(3, 4)), // MSR
    go('leave'),
  ],
];

const labels = Array.from({ length: 1024 }, (_, top) => {
  const leading = top.toString(2).padStart(10, '0');
  return INSTRUCTIONS.find(([prefix]) => leading.startsWith(prefix))?.[0] ?? 'leave';
});
const dispatch = INSTRUCTIONS.reduce(
  (inner, [prefix, ...code]) => [block(prefix, inner), code, step()],
  goBy(shr(op, 6), labels),
);

export const INTERPRETER = [
  IN_LOCALS.map(([each, word]) => set(each, read(4 * word))),
  block('outside', block('leave', loop(
    'enter',
    set(a, and(read(pc), ~1)),
    goIf(and(a, NOT_MEMORY), 'outside'),
    set(at, placed(a)),
    set(base, sub(a, at)),
    loop('next', leaveIf(less(left, 1)), set(op, load(HALF, at)), dispatch),
  )), write(pc, add(at, base))),
  IN_LOCALS.map(([each, word]) => write(4 * word, each)),
];
