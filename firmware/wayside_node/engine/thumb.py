# mypy: ignore-errors
"""The engine's kernels in Thumb assembly, for the Cortex-M0+ and later.

`plain` is their specification. They are one file because the stand-alone classifier has six.
Unless a routine says otherwise, r0 is the workspace, r8 the current record and r9 the tables.
Offsets here are in bytes, and so are four times those of `workspace`. The armv6m assembler lacks
some instructions that the processor has; `data` spells those out.
"""

import sys
from array import array

import micropython
import uctypes
from micropython import const

from wayside_node.engine.pool import WRONG_READINGS, WaysideError

NAME = "thumb"
SLOWDOWN = 1

_STOP = const(4 * 0)
_COUNT = const(4 * 1)
_QUEUED = const(4 * 2)
_RULE = const(4 * 3)
_MOMENTS = const(4 * 4)
_SETTLED = const(4 * 5)
_CLASSES = const(4 * 6)
_ATTRIBUTES = const(4 * 7)
_TERM_COUNT = const(4 * 8)
_LANE_TERMS = const(4 * 9)
_ENTRY_BYTES = const(4 * 10)
_UNIT = const(4 * 11)
_ROW_ENTRIES = const(4 * 12)
_PAGE = const(4 * 13)
_SPODES = const(4 * 14)
_CAPACITY = const(4 * 15)
_RECORD_WORDS = const(4 * 16)
_FRESH = const(4 * 18)
_PLAN = const(4 * 19)
_PARENTS = const(4 * 20)
_BY_COUNT = const(4 * 21)
_TREE = const(4 * 22)
_RECORDS = const(4 * 23)
_SCRATCH = const(4 * 24)
_TRACE = const(4 * 32)
_POWERS_AT = const(4 * 96)
_LOG_SUMS_AT = const(4 * 129)
_NEXT_ROW = const(4 * 0)
_DONE = const(4 * 1)
_LEFT = const(4 * 2)
_CURSOR = const(4 * 3)
_NB_LABEL = const(4 * 4)
_COSTS = const(4 * 6)

# What does not fit the registers.
_STEPS = const(_SCRATCH)
_TAKEN = const(_SCRATCH + 4)
_SLOT = const(_SCRATCH + 8)
_TERMS = const(_SCRATCH + 12)  # the address of the record's terms
_BEST = const(_SCRATCH + 16)  # the addresses of the two lowest costs, plus 4
_SECOND = const(_SCRATCH + 20)
_ROW_END = const(_SCRATCH + 24)
_LEAD = const(_SCRATCH + 24)
_KEY_CODE = const(_SCRATCH + 28)  # the address of the routine in `answer`
_RETURN = const(0xBD00)  # pop {pc}


def bind(work, tables):
    """What to pass for these two. A call takes 190 cycles less with an address than a buffer."""
    work[_KEY_CODE // 4] = answer(0, 0, 0)
    return uctypes.addressof(work), uctypes.addressof(tables)


@micropython.asm_thumb
def _kernel(r0, r1, r2):
    # `admit` and `run` share their subroutines, so they are one function. No buffer lies in the
    # first 64 KB, which tells a count of steps in r2 from the address of readings.
    mov(r3, r8)
    mov(r4, r9)
    mov(r5, r10)
    mov(r6, r11)
    push({r3, r4, r5, r6})
    mov(r9, r1)
    lsr(r3, r2, 16)
    beq(RUN)

    # admit: bin each reading by walking its attribute's (highest reading, term) pairs
    ldr(r3, [r0, _COUNT])
    add(r4, r3, 1)
    str(r4, [r0, _COUNT])
    bl(OPEN)
    ldr(r7, [r0, _ATTRIBUTES])
    lsl(r7, r7, 2)
    add(r7, r7, r2)
    ldr(r1, [r0, _PLAN])
    lsl(r1, r1, 2)
    add(r1, r1, r0)
    label(ATTRIBUTE)
    data(2, 0xCA20)  # ldmia r2!, {r5}
    data(2, 0xC940)  # ldmia r1!, {r6}
    add(r6, r6, r1)
    mov(r12, r6)
    label(EDGE)
    data(2, 0xC948)  # ldmia r1!, {r3, r6}
    cmp(r5, r3)
    bgt(EDGE)
    data(2, 0xC440)  # stmia r4!, {r6}
    mov(r1, r12)
    cmp(r2, r7)
    bne(ATTRIBUTE)
    ldr(r6, [r0, _ENTRY_BYTES])
    str(r6, [r4, 0])
    mov(r1, r9)
    mov(r4, r8)
    add(r4, _COSTS)
    bl(SUM)  # a padding lane lands on a moment, which is cleared later
    mov(r1, r8)
    add(r1, _COSTS)
    ldr(r7, [r0, _CLASSES])
    mov(r3, 0)
    mvn(r2, r3)
    label(CANDIDATE)  # r0 becomes the class of the lowest cost
    data(2, 0xC940)  # ldmia r1!, {r6}
    cmp(r6, r2)
    bcs(PASSED)
    mov(r2, r6)
    mov(r0, r3)
    label(PASSED)
    add(r3, 1)
    cmp(r3, r7)
    bne(CANDIDATE)
    mov(r1, r8)
    str(r0, [r1, _NB_LABEL])
    mov(r2, 0)
    str(r2, [r1, _DONE])
    b(LEAVE)

    label(RUN)
    str(r2, [r0, _STEPS])
    str(r3, [r0, _TAKEN])
    label(NEXT)  # a new vehicle is ranked before any step is taken
    ldr(r3, [r0, _QUEUED])
    ldr(r4, [r0, _COUNT])
    cmp(r3, r4)
    beq(STEP)
    add(r4, r3, 1)
    str(r4, [r0, _QUEUED])
    bl(OPEN)
    # Count the usable SPODEs, and clear the moments
    ldr(r1, [r0, _PARENTS])
    lsl(r1, r1, 2)
    add(r1, r1, r0)
    ldr(r2, [r0, _SPODES])
    mov(r3, 0)
    b(COUNTED)
    label(USABLE)
    data(2, 0xC9E0)  # ldmia r1!, {r5, r6, r7}
    add(r1, 4)
    lsl(r5, r5, 2)
    data(2, 0x5965)  # ldr r5, [r4, r5]
    sub(r5, r5, r6)
    cmp(r5, r7)
    bcs(COUNTED)
    add(r3, 1)
    label(COUNTED)
    sub(r2, 1)
    bpl(USABLE)
    mov(r1, r8)
    str(r3, [r1, _LEFT])
    mov(r3, 0)
    str(r3, [r1, _CURSOR])
    ldr(r2, [r0, _CLASSES])
    label(CLEAR)
    sub(r4, 8)
    str(r3, [r4, 0])
    str(r3, [r4, 4])
    sub(r2, 1)
    bne(CLEAR)
    add(r1, _COSTS)
    mov(r11, r1)
    b(RANK)

    label(FINISH)
    mov(r0, r2)
    b(LEAVE)

    label(STEP)
    ldr(r2, [r0, _TAKEN])
    ldr(r3, [r0, _STEPS])
    cmp(r2, r3)
    beq(FINISH)
    ldr(r3, [r0, _STOP])
    cmp(r3, 0)
    bne(FINISH)
    ldr(r4, [r0, _TREE])
    lsl(r4, r4, 2)
    add(r4, r4, r0)
    ldr(r3, [r4, 8])
    add(r3, 1)
    lsr(r3, r3, 30)
    bne(FINISH)  # the best key is SPENT
    ldr(r3, [r4, 12])
    add(r4, r2, 1)
    str(r4, [r0, _TAKEN])
    lsl(r2, r2, 26)
    lsr(r2, r2, 24)
    add(r2, r2, r0)
    add(r2, _TRACE)
    str(r3, [r2, 0])
    bl(OPEN)
    mov(r2, r8)
    ldr(r3, [r2, _DONE])
    add(r3, 1)
    str(r3, [r2, _DONE])
    ldr(r3, [r2, _LEFT])
    sub(r3, 1)
    str(r3, [r2, _LEFT])
    ldr(r1, [r0, _PAGE])
    cmp(r1, 0)
    bne(PAGED)
    ldr(r1, [r2, _NEXT_ROW])
    label(PAGED)
    data(2, 0x4449)  # add r1, r9
    ldr(r4, [r0, _FRESH])
    lsl(r4, r4, 2)
    add(r4, r4, r0)
    push({r4})
    bl(SUM)
    pop({r1})
    mov(r11, r1)
    # Eq. 3: cost_of_sum, for each class
    mov(r2, r8)
    add(r2, _COSTS)
    ldr(r3, [r0, _CLASSES])
    lsl(r3, r3, 2)
    add(r3, r3, r1)
    mov(r12, r3)
    mov(r7, _LOG_SUMS_AT // 4)
    lsl(r7, r7, 2)
    add(r7, r7, r0)
    label(MERGE)
    data(2, 0xC908)  # ldmia r1!, {r3}
    ldr(r4, [r2, 0])
    sub(r4, r4, r3)
    bpl(ORDERED)
    add(r3, r3, r4)
    neg(r4, r4)
    label(ORDERED)  # r3 is the lower cost and r4 the gap
    lsr(r5, r4, 9)
    cmp(r5, 112)
    bcs(MERGED)
    lsl(r5, r5, 2)
    add(r5, r5, r7)
    ldr(r6, [r5, 4])
    ldr(r5, [r5, 0])
    sub(r3, r3, r5)
    sub(r5, r5, r6)
    lsl(r4, r4, 23)
    lsr(r4, r4, 23)
    mul(r4, r5)
    lsr(r4, r4, 9)
    add(r3, r3, r4)
    label(MERGED)
    data(2, 0xC208)  # stmia r2!, {r3}
    data(2, 0x4561)  # cmp r1, r12
    bne(MERGE)

    label(RANK)  # r11: the costs of the newest estimator alone
    mov(r2, r8)
    ldr(r3, [r2, _LEFT])
    cmp(r3, 0)
    beq(NO_MORE)
    label(SEEK)  # the next SPODE whose superparent is known and seen
    ldr(r1, [r2, _CURSOR])
    add(r3, r1, 1)
    str(r3, [r2, _CURSOR])
    ldr(r3, [r0, _PARENTS])
    lsl(r1, r1, 2)
    add(r1, r1, r3)
    lsl(r1, r1, 2)
    add(r1, r1, r0)
    data(2, 0xC9F0)  # ldmia r1!, {r4, r5, r6, r7}
    ldr(r3, [r0, _TERMS])
    lsl(r4, r4, 2)
    data(2, 0x591C)  # ldr r4, [r3, r4]
    sub(r4, r4, r5)
    cmp(r4, r6)
    bcs(SEEK)
    ldr(r3, [r0, _ROW_ENTRIES])
    mul(r4, r3)
    add(r4, r4, r7)
    str(r4, [r2, _NEXT_ROW])
    ldr(r4, [r0, _RULE])
    cmp(r4, 2)
    bhi(BY_COSTS)
    ldr(r3, [r2, _DONE])
    beq(PLACE)  # RR
    ldr(r3, [r0, _MOMENTS])
    cmp(r3, 0)
    beq(PLACE)  # EXTERNAL and FCFS, whose key is 0
    label(BY_COSTS)
    ldr(r3, [r0, _KEY_CODE])
    data(2, 0x4798)  # blx r3

    label(PLACE)  # carry the winning (r3 key, r4 slot) up the tournament
    ldr(r4, [r0, _SLOT])
    ldr(r1, [r0, _CAPACITY])
    add(r1, r1, r4)
    ldr(r2, [r0, _TREE])
    lsl(r2, r2, 2)
    add(r2, r2, r0)
    label(MATCH)
    lsl(r5, r1, 3)
    add(r6, r5, r2)
    data(2, 0xC618)  # stmia r6!, {r3, r4}
    lsr(r1, r1, 1)
    beq(PLACED)
    mov(r6, 8)
    eor(r5, r6)
    add(r5, r5, r2)
    data(2, 0xCDC0)  # ldmia r5!, {r6, r7}
    cmp(r6, r3)
    bhi(MATCH)
    bne(BEATEN)
    cmp(r7, r4)
    bhi(MATCH)
    label(BEATEN)
    mov(r3, r6)
    mov(r4, r7)
    b(MATCH)
    label(PLACED)
    b(NEXT)
    label(NO_MORE)
    mvn(r3, r3)
    lsr(r3, r3, 2)  # SPENT
    b(PLACE)

    label(OPEN)  # slot r3 -> r8 its record, r4 its terms. Uses r5.
    str(r3, [r0, _SLOT])
    ldr(r4, [r0, _RECORD_WORDS])
    mul(r4, r3)
    ldr(r5, [r0, _RECORDS])
    add(r4, r4, r5)
    lsl(r4, r4, 2)
    add(r4, r4, r0)
    mov(r8, r4)
    ldr(r5, [r0, _CLASSES])
    mov(r3, 12)
    mul(r5, r3)
    add(r4, r4, r5)
    add(r4, _COSTS)
    str(r4, [r0, _TERMS])
    bx(lr)

    label(SUM)  # row r1 -> costs at r4. Uses every other register.
    ldr(r2, [r0, _TERMS])
    ldr(r3, [r0, _TERM_COUNT])
    lsl(r3, r3, 2)
    add(r3, r3, r2)
    mov(r11, r3)  # the end of the terms
    ldr(r3, [r0, _ENTRY_BYTES])
    add(r3, r3, r1)
    str(r3, [r0, _ROW_END])
    mov(r10, r4)
    ldr(r3, [r0, _LANE_TERMS])
    cmp(r3, 0)
    beq(NARROW)
    label(WORD)  # two classes at a time, in 16-bit lanes
    mov(r5, 1)
    lsl(r5, r5, 16)
    str(r5, [r4, 0])
    str(r5, [r4, 4])  # BIAS
    ldr(r2, [r0, _TERMS])
    label(RUN_OF_TERMS)
    ldr(r3, [r0, _LANE_TERMS])
    lsl(r3, r3, 2)
    add(r3, r3, r2)
    data(2, 0x455B)  # cmp r3, r11
    bls(FITS)
    mov(r3, r11)
    label(FITS)
    mov(r12, r3)
    mov(r3, 0)
    label(FOUR_WORDS)
    data(2, 0xCAF0)  # ldmia r2!, {r4, r5, r6, r7}
    data(2, 0x590C, 0x594D, 0x598E, 0x59CF)  # ldr rN, [r1, rN], for each
    add(r3, r3, r4)
    add(r3, r3, r5)
    add(r3, r3, r6)
    add(r3, r3, r7)
    data(2, 0x4562)  # cmp r2, r12
    bne(FOUR_WORDS)
    mov(r4, r10)
    ldr(r7, [r0, _UNIT])
    data(2, 0xB29D)  # uxth r5, r3
    mul(r5, r7)
    ldr(r6, [r4, 0])
    add(r5, r5, r6)
    lsr(r3, r3, 16)
    mul(r3, r7)
    ldr(r6, [r4, 4])
    add(r6, r6, r3)
    data(2, 0xC460)  # stmia r4!, {r5, r6}
    data(2, 0x455A)  # cmp r2, r11
    bne(RUN_OF_TERMS)
    mov(r10, r4)
    add(r1, 4)
    ldr(r3, [r0, _ROW_END])
    cmp(r1, r3)
    bne(WORD)
    bx(lr)
    label(NARROW)  # 8-bit entries, a class at a time
    ldr(r2, [r0, _TERMS])
    mov(r3, 0)
    label(FOUR_BYTES)
    data(2, 0xCAF0)  # ldmia r2!, {r4, r5, r6, r7}
    data(2, 0x5D0C, 0x5D4D, 0x5D8E, 0x5DCF)  # ldrb rN, [r1, rN], for each
    add(r3, r3, r4)
    add(r3, r3, r5)
    add(r3, r3, r6)
    add(r3, r3, r7)
    data(2, 0x455A)  # cmp r2, r11
    bne(FOUR_BYTES)
    ldr(r7, [r0, _UNIT])
    mul(r3, r7)
    mov(r5, 1)
    lsl(r5, r5, 16)
    add(r3, r3, r5)
    mov(r4, r10)
    data(2, 0xC408)  # stmia r4!, {r3}
    mov(r10, r4)
    add(r1, 1)
    ldr(r3, [r0, _ROW_END])
    cmp(r1, r3)
    bne(NARROW)
    bx(lr)

    label(LEAVE)
    pop({r3, r4, r5, r6})
    mov(r8, r3)
    mov(r9, r4)
    mov(r10, r5)
    mov(r11, r6)


admit = run = _kernel


@micropython.asm_thumb
def answer(r0, r1, r2):
    # The schedulers' keys share its subroutines. With no workspace, it gives their address.
    cmp(r0, 0)
    bne(ANSWER)
    b(ADDRESS)
    label(ANSWER)  # r1 is the slot and r2 the shares
    push({r2})
    ldr(r3, [r0, _RECORD_WORDS])
    mul(r1, r3)
    ldr(r3, [r0, _RECORDS])
    add(r1, r1, r3)
    lsl(r1, r1, 2)
    add(r1, r1, r0)
    ldr(r3, [r1, _DONE])
    ldr(r4, [r0, _FRESH])
    add(r3, r3, r4)
    ldr(r4, [r0, _CLASSES])
    add(r3, r3, r4)
    lsl(r3, r3, 2)
    add(r3, r3, r0)
    ldr(r3, [r3, 4])
    mov(r12, r3)  # the sharpness
    add(r1, _COSTS)
    push({r1})
    bl(LOWEST)
    str(r1, [r0, _ROW_END])
    str(r2, [r0, _SECOND])  # the lowest cost, for now
    pop({r1, r2})
    push({r2})
    sub(r4, r4, r1)
    str(r4, [r0, _BEST])
    label(SHARPEN)  # r7, which LOWEST left at 0, totals the weights
    data(2, 0xC908)  # ldmia r1!, {r3}
    ldr(r4, [r0, _SECOND])
    sub(r3, r3, r4)
    lsr(r4, r3, 26)
    beq(MODEST)
    mov(r3, 0)
    mvn(r3, r3)
    lsr(r3, r3, 6)
    label(MODEST)
    mov(r5, r12)
    data(2, 0xB2DC)  # uxtb r4, r3
    mul(r4, r5)
    lsr(r4, r4, 8)
    lsr(r3, r3, 8)
    mul(r3, r5)
    add(r3, r3, r4)
    bl(WEIGHT)
    strh(r3, [r2, 0])
    add(r2, 2)
    add(r7, r7, r3)
    ldr(r3, [r0, _ROW_END])
    cmp(r1, r3)
    bne(SHARPEN)
    mov(r5, r7)
    lsr(r7, r7, 1)
    pop({r1})
    label(SHARE)
    ldrh(r4, [r1, 0])
    bl(FRACTION)
    add(r4, r4, r7)  # r4 is the remainder
    cmp(r4, r5)
    bcc(ROUNDED)
    add(r3, 1)
    label(ROUNDED)
    strh(r3, [r1, 0])
    add(r1, 2)
    cmp(r1, r2)
    bne(SHARE)
    ldr(r0, [r0, _BEST])
    lsr(r0, r0, 2)
    sub(r0, 2)
    b(END)

    label(ADDRESS)
    mov(r0, pc)
    b(END)
    # A vehicle's key, and its moments. r11 has the costs of its newest estimator. It returns the
    # key in r3, and keeps r0, r8 and r9.
    data(2, 0xB500)  # push {lr}
    ldr(r3, [r0, _MOMENTS])
    cmp(r3, 0)
    beq(KEY)

    # Welford's update of each class's mean and spread
    mov(r1, r11)
    bl(LOWEST)
    mov(r1, r11)
    mov(r10, r2)
    bl(TOTAL)
    mov(r4, 1)
    lsl(r4, r4, 15)
    bl(FRACTION)
    str(r3, [r0, _LEAD])  # 2^29 / total, for now
    mov(r2, r8)
    ldr(r3, [r2, _DONE])
    add(r3, 1)
    bl(LOOK_UP)
    ldr(r7, [r3, 0])
    ldr(r3, [r0, _CLASSES])
    lsl(r3, r3, 2)
    add(r2, _COSTS)
    add(r2, r2, r3)
    mov(r1, r11)
    label(MOMENT)
    data(2, 0xC908)  # ldmia r1!, {r3}
    mov(r4, r10)
    sub(r3, r3, r4)
    bl(WEIGHT)
    ldr(r4, [r0, _LEAD])
    mul(r3, r4)
    lsr(r3, r3, 15)
    ldr(r5, [r2, 0])
    lsr(r4, r5, 6)
    sub(r4, r3, r4)
    mov(r6, r7)
    mul(r6, r4)
    asr(r6, r6, 9)
    add(r5, r5, r6)
    lsr(r6, r5, 6)
    sub(r3, r3, r6)
    mul(r3, r4)
    asr(r3, r3, 6)
    ldr(r6, [r2, 4])
    add(r6, r6, r3)
    data(2, 0xC260)  # stmia r2!, {r5, r6}
    ldr(r3, [r0, _TERMS])
    cmp(r2, r3)
    bne(MOMENT)
    ldr(r3, [r0, _RULE])
    cmp(r3, 0)
    bne(KEY)
    data(2, _RETURN)  # EXTERNAL

    label(KEY)
    mov(r1, r8)
    add(r1, _COSTS)
    bl(LOWEST)
    sub(r3, r3, r2)  # the gap
    ldr(r6, [r0, _RULE])
    cmp(r6, 5)
    bne(MARGIN)
    # DOUBT
    ldr(r4, [r0, _SETTLED])
    cmp(r3, r4)
    bcs(NO_MORE)
    lsr(r3, r3, 2)
    lsr(r4, r3, 21)
    beq(WEIGH)
    mov(r3, 0)
    mvn(r3, r3)
    lsr(r3, r3, 11)
    label(WEIGH)
    mov(r2, r8)
    ldr(r1, [r2, _DONE])
    add(r1, 1)
    mul(r3, r1)
    data(2, _RETURN)
    label(NO_MORE)
    mov(r3, 0)
    mvn(r3, r3)
    lsr(r3, r3, 2)  # SPENT
    data(2, _RETURN)

    label(MARGIN)
    str(r4, [r0, _BEST])
    str(r5, [r0, _SECOND])
    mov(r11, r3)
    mov(r1, r8)
    add(r1, _COSTS)
    bl(TOTAL)
    mov(r7, r5)
    mov(r3, r11)
    bl(WEIGHT)
    mov(r4, 1)
    lsl(r4, r4, 15)
    sub(r4, r4, r3)
    mov(r5, r7)
    bl(FRACTION)  # the margin
    ldr(r4, [r0, _RULE])
    cmp(r4, 4)
    beq(HYBRID)
    mov(r4, r11)
    lsr(r4, r4, 6)
    lsr(r5, r4, 15)
    beq(MMIF)
    mov(r4, 0)
    mvn(r4, r4)
    lsr(r4, r4, 17)
    label(MMIF)
    lsl(r3, r3, 15)
    orr(r3, r4)
    data(2, _RETURN)

    label(HYBRID)
    mov(r2, r8)
    ldr(r1, [r2, _DONE])
    cmp(r1, 0)
    beq(KEYED)
    str(r3, [r0, _LEAD])
    ldr(r3, [r0, _BEST])
    bl(SIGMA)
    mov(r7, r4)
    ldr(r3, [r0, _SECOND])
    bl(SIGMA)
    add(r5, r4, r7)
    lsl(r5, r5, 14)
    add(r3, r1, 1)
    bl(LOOK_UP)
    ldr(r4, [r3, 4])
    ldr(r7, [r0, _LEAD])
    mul(r4, r7)
    lsr(r4, r4, 4)
    mov(r3, 1)
    lsl(r3, r3, 14)
    cmp(r4, r5)
    bcs(APART)
    bl(FRACTION)
    label(APART)
    add(r3, 1)
    lsl(r3, r3, 15)
    orr(r3, r7)
    label(KEYED)
    data(2, _RETURN)

    label(LOWEST)  # costs at r1 -> the lowest two in r2 and r3, and in r4
    ldr(r7, [r0, _CLASSES])  # and r5 the addresses just after them
    mov(r2, 0)
    mvn(r2, r2)
    label(CANDIDATE)
    data(2, 0xC940)  # ldmia r1!, {r6}
    cmp(r6, r2)
    bcs(RUNNER_UP)
    mov(r3, r2)
    mov(r5, r4)
    mov(r2, r6)
    mov(r4, r1)
    sub(r7, 1)
    bne(CANDIDATE)
    bx(lr)
    label(RUNNER_UP)
    cmp(r6, r3)
    bcs(PASSED)
    mov(r3, r6)
    mov(r5, r1)
    label(PASSED)
    sub(r7, 1)
    bne(CANDIDATE)
    bx(lr)

    label(TOTAL)  # costs at r1, their lowest r2 -> r5, their total weight
    mov(r12, lr)
    ldr(r7, [r0, _CLASSES])
    lsl(r7, r7, 2)
    add(r7, r7, r1)
    str(r7, [r0, _LEAD])
    mov(r7, 0)
    label(ADD_WEIGHT)
    data(2, 0xC908)  # ldmia r1!, {r3}
    sub(r3, r3, r2)
    bl(WEIGHT)
    add(r7, r7, r3)
    ldr(r3, [r0, _LEAD])
    cmp(r1, r3)
    bne(ADD_WEIGHT)
    mov(r5, r7)
    bx(r12)

    label(WEIGHT)  # cost r3 -> its weight r3. Uses r4 to r6.
    lsr(r4, r3, 16)
    bne(NOTHING)
    lsl(r4, r3, 20)
    lsr(r4, r4, 27)
    add(r4, _POWERS_AT // 4)
    lsl(r4, r4, 2)
    add(r4, r4, r0)
    ldr(r5, [r4, 0])
    ldr(r6, [r4, 4])
    sub(r6, r5, r6)
    lsl(r4, r3, 25)
    lsr(r4, r4, 25)
    mul(r4, r6)
    lsr(r4, r4, 7)
    lsr(r6, r3, 12)
    sub(r3, r5, r4)
    lsr(r3, r6)
    bx(lr)
    label(NOTHING)
    mov(r3, 0)
    bx(lr)

    label(FRACTION)  # r3 = (r4 << 14) // r5, where r4 <= r5
    mov(r3, 1)
    lsl(r3, r3, 17)  # this bit is carried out after 15 digits
    b(DIGIT)
    label(DOUBLE)
    lsl(r4, r4, 1)
    label(DIGIT)
    cmp(r4, r5)
    bcc(SHORT)
    sub(r4, r4, r5)
    label(SHORT)
    adc(r3, r3)
    bcc(DOUBLE)
    bx(lr)

    label(SIGMA)  # r3 from LOWEST -> r4, the root of that class's spread
    sub(r3, r3, r2)
    ldr(r4, [r0, _CLASSES])
    lsl(r4, r4, 2)  # r2 is the record
    lsl(r3, r3, 1)
    add(r3, r3, r4)
    add(r3, r3, r2)
    sub(r3, _COSTS + 4)
    ldr(r3, [r3, 0])
    mov(r4, 0)
    mov(r5, 1)
    lsl(r5, r5, 14)
    label(ROOT_BIT)
    add(r6, r4, r5)
    mul(r6, r6)
    cmp(r6, r3)
    bhi(TOO_BIG)
    add(r4, r4, r5)
    label(TOO_BIG)
    lsr(r5, r5, 1)
    bne(ROOT_BIT)
    bx(lr)

    label(LOOK_UP)  # count r3 -> r3, the address of its BY_COUNT. Uses r4.
    ldr(r4, [r0, _BY_COUNT])
    lsl(r3, r3, 1)
    add(r3, r3, r4)
    lsl(r3, r3, 2)
    add(r3, r3, r0)
    bx(lr)

    label(END)
    add(r0, 1)  # a Thumb routine's address is odd, and a label is one short


@micropython.asm_thumb
def scale(r0, r1, r2, r3):
    # `predict.scale`, for r3 32-bit floats at r0 and their factors at r1, into readings at r2.
    lsl(r3, r3, 2)
    add(r3, r3, r2)
    mov(r12, r3)
    label(VALUE)
    ldr(r3, [r0, 0])
    data(2, 0xC910)  # ldmia r1!, {r4}
    lsl(r5, r3, 1)
    lsr(r5, r5, 24)  # the exponent
    cmp(r5, 255)
    bne(FINITE)
    lsl(r3, r3, 9)
    beq(CLAMP)
    mov(r3, 0)
    mvn(r3, r3)
    lsr(r3, r3, 2)  # NaN is MISSING
    b(STORE)
    label(FINITE)
    lsr(r6, r4, 23)
    add(r5, r5, r6)
    mov(r6, 141)
    add(r6, r6, r6)
    sub(r5, r6, r5)  # the product, in 30 bits, is to be shifted right by this
    bmi(CLAMP)
    cmp(r5, 32)
    bcc(NEAR)
    mov(r5, 32)
    label(NEAR)
    push({r5})
    mov(r6, 1)
    lsl(r6, r6, 31)
    lsl(r3, r3, 8)
    orr(r3, r6)
    lsl(r4, r4, 8)
    orr(r4, r6)
    lsr(r5, r3, 16)  # the significands, multiplied by halves
    lsr(r6, r4, 16)
    data(2, 0xB29B, 0xB2A4)  # uxth r3, r3; uxth r4, r4
    mul(r3, r6)
    mul(r4, r5)
    mul(r5, r6)
    lsr(r3, r3, 16)
    lsr(r4, r4, 16)
    add(r3, r3, r4)
    add(r3, r3, r5)
    lsr(r3, r3, 1)
    ldr(r4, [r0, 0])
    lsr(r4, r4, 31)
    add(r3, r3, r4)
    sub(r3, 1)  # halves go down: towards zero only if the value is positive
    pop({r5})
    lsr(r3, r5)
    add(r3, 1)
    lsr(r3, r3, 1)
    lsr(r4, r3, 29)
    beq(SIGN)
    label(CLAMP)
    mov(r3, 0)
    mvn(r3, r3)
    lsr(r3, r3, 3)  # MAX_READING
    label(SIGN)
    ldr(r4, [r0, 0])
    asr(r4, r4, 31)
    eor(r3, r4)
    sub(r3, r3, r4)
    label(STORE)
    data(2, 0xC208)  # stmia r2!, {r3}
    add(r0, 4)
    data(2, 0x4562)  # cmp r2, r12
    bne(VALUE)


def labeller(work, tables):
    """A function from readings to naive Bayes's label, or None on an unknown MicroPython.

    A call of `asm_thumb` code is slow, and hides what kind of array it was given. So this is a
    viper function whose entry is replaced by assembly, which MicroPython then calls as it does C.
    That relies on where a function keeps its code, which version 6.3 of .mpy fixes.
    """
    if sys.implementation._mpy & 0x3FF != 0x306:
        return None

    @micropython.viper
    def label(readings):
        raise WaysideError(WRONG_READINGS)

    fused = work[_CLASSES // 4] <= 4 and work[_LANE_TERMS // 4] >= work[_TERM_COUNT // 4]
    _graft((label, _kernel, array), array("i", (fused,) * 6), work, tables)
    return label


# What `_graft` leaves for its routine.
_FUSED = const(0)  # not zero: up to four classes, whose whole sums fit 16-bit lanes
_WORK = const(4)
_TABLES = const(8)
_ARRAY_TYPE = const(12)
_ADMIT_CODE = const(16)
_REFUSING_CODE = const(20)


@micropython.asm_thumb
def _graft(r0, r1, r2, r3):
    str(r2, [r1, _WORK])
    str(r3, [r1, _TABLES])
    data(2, 0xC81C)  # ldmia r0!, {r2, r3, r4}
    str(r4, [r1, _ARRAY_TYPE])
    ldr(r3, [r3, 8])
    add(r3, 1)
    str(r3, [r1, _ADMIT_CODE])
    ldr(r3, [r2, 12])
    add(r3, 1)
    str(r3, [r1, _REFUSING_CODE])
    str(r1, [r2, 8])  # in place of the function's children, of which it has none
    mov(r3, pc)
    b(END)

    # r0 is the function, r1 and r2 count its arguments and keywords, and r3 points to them.
    data(2, 0xB5F0)  # push {r4, r5, r6, r7, lr}
    ldr(r4, [r0, 8])
    ldr(r5, [r3, 0])
    lsl(r6, r5, 30)  # an object's address is a multiple of 4
    sub(r7, r1, 1)
    orr(r6, r7)
    orr(r6, r2)
    bne(REFUSE)
    ldr(r6, [r5, 0])  # an array is its type, its typecode, its length and its items
    ldr(r7, [r4, _ARRAY_TYPE])
    cmp(r6, r7)
    bne(REFUSE)
    ldrb(r6, [r5, 4])
    cmp(r6, 105)  # "i"
    bne(REFUSE)
    ldr(r6, [r5, 8])
    ldr(r7, [r4, _WORK])
    ldr(r7, [r7, _ATTRIBUTES])
    cmp(r6, r7)
    bne(REFUSE)
    ldr(r2, [r5, 12])
    data(2, 0xCC0B)  # ldmia r4!, {r0, r1, r3}
    cmp(r0, 0)
    beq(ADMIT)

    # As `admit`, but each term is added at once to the lanes of r4 and r5, and nothing is kept.
    push({r1})
    lsl(r6, r6, 2)
    add(r6, r6, r2)
    mov(lr, r6)
    ldr(r5, [r1, _ENTRY_BYTES])
    add(r5, r5, r3)
    data(2, 0xCD30)  # ldmia r5, {r4, r5}: the prior
    ldr(r0, [r1, _PLAN])
    lsl(r0, r0, 2)
    add(r1, r1, r0)
    label(ATTRIBUTE)
    data(2, 0xCA01)  # ldmia r2!, {r0}
    data(2, 0xC940)  # ldmia r1!, {r6}
    add(r6, r6, r1)
    mov(r12, r6)
    label(EDGE)
    data(2, 0xC9C0)  # ldmia r1!, {r6, r7}
    cmp(r0, r6)
    bgt(EDGE)
    add(r7, r7, r3)
    data(2, 0xCFC0)  # ldmia r7, {r6, r7}
    add(r4, r4, r6)
    add(r5, r5, r7)
    mov(r1, r12)
    data(2, 0x4572)  # cmp r2, lr
    bne(ATTRIBUTE)
    pop({r1})
    ldr(r1, [r1, _CLASSES])
    mov(r0, 1)  # MicroPython's small integer n is 2n + 1
    data(2, 0xB2A2)  # uxth r2, r4
    lsr(r4, r4, 16)
    cmp(r4, r2)
    bcs(THIRD)
    mov(r2, r4)
    mov(r0, 3)
    label(THIRD)
    cmp(r1, 3)
    bcc(LEAVE)
    data(2, 0xB2AC)  # uxth r4, r5
    cmp(r4, r2)
    bcs(FOURTH)
    mov(r2, r4)
    mov(r0, 5)
    label(FOURTH)
    cmp(r1, 3)
    beq(LEAVE)
    lsr(r5, r5, 16)
    cmp(r5, r2)
    bcs(LEAVE)
    mov(r0, 7)
    label(LEAVE)
    data(2, 0xBDF0)  # pop {r4, r5, r6, r7, pc}

    label(REFUSE)
    ldr(r4, [r4, _REFUSING_CODE])
    data(2, 0x47A0)  # blx r4, which raises
    label(ADMIT)  # into the first slot
    str(r0, [r1, _COUNT])
    mov(r0, r1)
    mov(r1, r3)
    ldr(r4, [r4, _ADMIT_CODE - 12])
    data(2, 0x47A0)  # blx r4
    add(r0, r0, r0)
    add(r0, 1)
    b(LEAVE)

    label(END)
    str(r3, [r2, 12])
