# mypy: ignore-errors
"""Naive Bayes and the SPODE steps in Thumb assembly, for the Cortex-M0+ and later.

`plain` is their specification, and `keys_thumb` ranks the vehicles between steps.
Throughout, r0 is the workspace, r8 the current record and r9 the tables. Offsets here are in
bytes, and so are four times those of `workspace`. The armv6m assembler lacks some instructions
that the processor has; `data` spells those out.
"""

import micropython
import uctypes

from wayside_node.compat import const
from wayside_node.engine import keys_thumb

NAME = "thumb"
SLOWDOWN = 1

_STOP = const(4 * 0)
_COUNT = const(4 * 1)
_QUEUED = const(4 * 2)
_RULE = const(4 * 3)
_MOMENTS = const(4 * 4)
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
_TREE = const(4 * 22)
_RECORDS = const(4 * 23)
_SCRATCH = const(4 * 24)
_TRACE = const(4 * 32)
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
_ROW_END = const(_SCRATCH + 24)
_KEY_CODE = const(_SCRATCH + 28)  # the address of the routine in `keys_thumb`


def bind(work, tables):
    """What to pass for these two. A call takes 190 cycles less with an address than a buffer."""
    work[_KEY_CODE // 4] = keys_thumb.address()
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
