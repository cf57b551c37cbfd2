# mypy: ignore-errors
"""The heavy kernels of `plain` in Thumb assembly. Offsets into `state` are in bytes.

The prologue that MicroPython adds saves r4-r7 and lr, so r12 is spare and `bl` is safe.
"""

import micropython

from wayside_node.sweep.rows_viper import fit, paint, rank, scale, still  # noqa: F401

NAME = "thumb"
# 32 signs in each word, the earliest highest: the first microphone's 32 words, a word of zeros,
# the second's, and zeros again.
WORK_BYTES = 264


def correlate(block, work, differing, state):
    _signs(block, work, state)
    _compare(work, differing, state)


@micropython.asm_thumb
def _signs(r0, r1, r2):  # block, work, state
    ldr(r3, [r2, 0])
    lsl(r3, r3, 1)  # r3: the stride
    add(r2, 40)  # r2: where the activity goes
    push({r0, r2})
    bl(MICROPHONE)
    pop({r0, r2})
    str(r4, [r2, 0])
    add(r0, r0, r3)
    sub(r0, 2)
    add(r1, 4)
    push({r2})
    bl(MICROPHONE)
    pop({r2})
    str(r4, [r2, 4])
    b(DONE)

    label(MICROPHONE)
    mov(r4, 128)
    add(r4, r4, r1)
    mov(r12, r4)  # r12: the end of its words
    mov(r4, 0)  # r4: the activity
    ldrh(r5, [r0, 0])  # r5: the last sample
    label(WORD)
    mov(r2, 1)  # r2: whether each step falls, behind a bit that ends the word
    label(TWO_SAMPLES)
    ldrh(r6, [r0, 0])
    add(r0, r0, r3)
    sub(r5, r6, r5)
    asr(r7, r5, 31)
    eor(r5, r7)
    sub(r5, r5, r7)
    add(r4, r4, r5)
    lsl(r2, r2, 1)
    sub(r2, r2, r7)
    ldrh(r5, [r0, 0])
    add(r0, r0, r3)
    sub(r6, r5, r6)
    asr(r7, r6, 31)
    eor(r6, r7)
    sub(r6, r6, r7)
    add(r4, r4, r6)
    lsl(r7, r7, 1)
    adc(r2, r2)
    bcc(TWO_SAMPLES)
    str(r2, [r1, 0])
    add(r1, 4)
    mov(r7, r12)
    cmp(r1, r7)
    bne(WORD)
    bx(lr)
    label(DONE)


@micropython.asm_thumb
def _compare(r0, r1, r2):  # work, differing, state
    mov(r4, r8)
    mov(r5, r9)
    mov(r6, r10)
    push({r4, r5, r6})
    mov(r3, 15)
    lsl(r4, r3, 8)
    orr(r3, r4)
    lsl(r4, r3, 16)
    orr(r3, r4)
    mov(r10, r3)  # r10: 0x0F0F0F0F
    lsl(r4, r3, 2)
    eor(r3, r4)
    mov(r9, r3)  # r9: 0x33333333
    lsl(r4, r3, 1)
    eor(r3, r4)
    mov(r8, r3)  # r8: 0x55555555
    ldr(r3, [r2, 4])  # r3: the reach
    neg(r2, r3)  # r2: the lag

    label(LAG)
    push({r0, r1, r2, r3})
    push({r1})
    asr(r1, r2, 5)
    lsl(r1, r1, 2)
    add(r1, 132)
    add(r1, r1, r0)  # r1: the second microphone's word
    mov(r3, 31)
    and_(r2, r3)  # r2: how far it is shifted up
    mov(r3, 32)
    sub(r3, r3, r2)  # r3: and the next one down
    bl(FRAME)
    pop({r4})
    strh(r7, [r4, 0])
    add(r4, 128)
    push({r4})
    bl(FRAME)
    pop({r4})
    strh(r7, [r4, 0])
    pop({r0, r1, r2, r3})
    add(r1, 2)
    add(r2, 1)
    cmp(r2, r3)
    ble(LAG)
    b(DONE)

    label(FRAME)
    mov(r4, 64)
    add(r4, r4, r0)
    mov(r12, r4)  # r12: its end
    mov(r7, 0)  # r7: four counts, a byte each
    label(WORD)
    ldr(r4, [r1, 0])
    lsl(r4, r2)
    add(r1, 4)
    ldr(r5, [r1, 0])
    lsr(r5, r3)
    orr(r4, r5)
    ldr(r5, [r0, 0])
    add(r0, 4)
    eor(r4, r5)
    lsr(r5, r4, 1)
    mov(r6, r8)
    and_(r5, r6)
    sub(r4, r4, r5)
    lsr(r5, r4, 2)
    mov(r6, r9)
    and_(r4, r6)
    and_(r5, r6)
    add(r4, r4, r5)
    lsr(r5, r4, 4)
    add(r4, r4, r5)
    mov(r6, r10)
    and_(r4, r6)
    add(r7, r7, r4)
    mov(r6, r12)
    cmp(r0, r6)
    bne(WORD)
    mov(r4, r7)
    mov(r7, 0)
    label(BYTE)
    lsr(r5, r4, 24)
    add(r7, r7, r5)
    lsl(r4, r4, 8)
    bne(BYTE)
    bx(lr)

    label(DONE)
    pop({r4, r5, r6})
    mov(r8, r4)
    mov(r9, r5)
    mov(r10, r6)


@micropython.asm_thumb
def trace(r0, r1, r2, r3):  # picture, curves, sums, state
    mov(r4, 65)  # r4: from one column to the next
    mov(r7, 1)
    lsl(r7, r7, 26)  # r7: from one row to the next
    push({r1})
    bl(DIRECTION)
    pop({r1})
    ldr(r5, [r3, 8])
    mul(r5, r4)
    lsl(r5, r5, 1)
    add(r0, r0, r5)  # r0: the column that counts as the first
    neg(r4, r4)
    bl(DIRECTION)
    b(DONE)

    label(DIRECTION)
    ldrb(r5, [r1, 0])
    label(PART)
    push({r2, r3})
    ldr(r3, [r3, 12])
    ldrb(r2, [r1, 1])
    sub(r3, r3, r2)
    lsl(r3, r3, 26)  # r3: the row, in the top six bits so that it wraps
    lsl(r5, r5, 1)
    add(r5, r5, r1)
    mov(r12, r5)  # r12: the part's last row
    mov(r2, 1)
    lsl(r2, r2, 16)  # r2: the sum
    label(ROW)
    add(r1, 2)
    ldrb(r5, [r1, 0])
    mul(r5, r4)
    add(r5, r5, r0)
    lsr(r6, r3, 26)
    add(r6, r6, r5)
    ldrb(r6, [r6, 1])
    ldrb(r5, [r5, 0])
    sub(r6, r6, r5)
    ldrb(r5, [r1, 1])
    mul(r6, r5)
    add(r2, r2, r6)
    add(r3, r3, r7)
    mov(r5, r12)
    cmp(r1, r5)
    bne(ROW)
    mov(r5, r2)
    pop({r2, r3})
    str(r5, [r2, 0])
    add(r2, 4)
    add(r1, 2)
    ldrb(r5, [r1, 0])
    cmp(r5, 0)
    bne(PART)
    bx(lr)
    label(DONE)
