# mypy: ignore-errors
"""From samples to counts of differing signs, in Thumb assembly. Offsets are in bytes.

`work` holds 32 signs in each word, the earliest highest: the first microphone's 32 words, a word
of zeros, the second's, and zeros again. From 264 on it holds the stretch, and four more zeros.
The prologue that MicroPython adds saves r4-r7 and lr, so r12 is spare and `bl` is safe.
"""

import micropython


@micropython.asm_thumb
def survey(r0, r1, r2):  # block, work, state
    ldr(r3, [r2, 0])
    lsl(r3, r3, 1)  # r3: the stride
    mov(r4, 255)
    add(r4, 192)
    mul(r4, r3)
    add(r0, r0, r4)  # r0: the sample before the stretch
    add(r1, 132)
    add(r1, 132)  # r1: its steps
    add(r2, 104)  # r2: LAGGED
    bl(MICROPHONE)
    add(r0, r0, r3)
    sub(r0, 2)
    bl(MICROPHONE)
    b(DONE)

    label(MICROPHONE)
    push({r0, r3})
    mov(r4, 128)
    lsl(r4, r4, 2)
    add(r4, r4, r1)
    mov(r12, r4)  # r12: the end of the steps
    mov(r7, 128)
    lsl(r7, r7, 3)
    sub(r7, 1)  # r7: the greatest step
    mov(r4, r1)
    label(STEP)
    ldrh(r5, [r0, 0])
    add(r0, r0, r3)
    ldrh(r6, [r0, 0])
    sub(r6, r6, r5)
    cmp(r6, r7)
    ble(NOT_OVER)
    mov(r6, r7)
    label(NOT_OVER)
    cmn(r6, r7)
    bge(NOT_UNDER)
    neg(r6, r7)
    label(NOT_UNDER)
    str(r6, [r4, 0])
    add(r4, 4)
    mov(r5, r12)
    cmp(r4, r5)
    bne(STEP)

    mov(r3, 0)  # r3: the lag
    label(LAG)
    mov(r0, r1)
    mov(r4, 1)
    lsl(r4, r4, 27)  # r4: the sum
    label(TWO_PRODUCTS)
    add(r7, r0, r3)
    ldr(r5, [r0, 0])
    ldr(r6, [r7, 0])
    mul(r5, r6)
    add(r4, r4, r5)
    ldr(r5, [r0, 4])
    ldr(r6, [r7, 4])
    mul(r5, r6)
    add(r4, r4, r5)
    add(r0, 8)
    mov(r5, r12)
    cmp(r0, r5)
    bne(TWO_PRODUCTS)
    str(r4, [r2, 0])
    add(r2, 4)
    add(r3, 4)
    cmp(r3, 16)
    ble(LAG)
    pop({r0, r3})
    bx(lr)
    label(DONE)


@micropython.asm_thumb
def signs(r0, r1, r2):  # block, work, state
    mov(r4, r8)
    mov(r5, r9)
    mov(r6, r10)
    mov(r7, r11)
    push({r4, r5, r6, r7})
    ldr(r3, [r2, 0])
    lsl(r3, r3, 1)
    mov(r12, r3)  # r12: the stride
    add(r3, r3, r0)
    sub(r3, 2)
    push({r3})  # the second microphone's first sample
    add(r2, 144)
    mov(r3, 1)
    lsl(r3, r3, 27)
    ldr(r4, [r2, 0])
    sub(r4, r4, r3)
    mov(r8, r4)  # r8 to r11: the filter
    ldr(r4, [r2, 4])
    sub(r4, r4, r3)
    mov(r9, r4)
    ldr(r4, [r2, 8])
    sub(r4, r4, r3)
    mov(r10, r4)
    ldr(r4, [r2, 12])
    sub(r4, r4, r3)
    mov(r11, r4)
    bl(MICROPHONE)
    pop({r0})
    add(r1, 4)
    bl(MICROPHONE)
    b(DONE)

    label(MICROPHONE)
    mov(r3, r1)
    add(r1, 128)
    push({r1})  # the end of its words
    push({r3})  # and the next one
    mov(r2, 0)  # r2: the step
    mov(r5, 0)  # r4 to r7: what earlier steps add to each of the next four
    mov(r6, 0)
    mov(r7, 0)
    mov(r1, 2)  # r1: the signs, behind a bit that ends the word. The first sample has no step
    label(SAMPLE)
    mov(r4, r8)
    mul(r4, r2)
    add(r4, r4, r5)
    mov(r5, r9)
    mul(r5, r2)
    add(r5, r5, r6)
    mov(r6, r10)
    mul(r6, r2)
    add(r6, r6, r7)
    mov(r7, r11)
    mul(r7, r2)
    ldrh(r3, [r0, 0])
    mov(r2, r12)
    add(r0, r0, r2)
    ldrh(r2, [r0, 0])
    sub(r2, r2, r3)
    lsl(r3, r2, 10)
    add(r3, r3, r4)
    lsl(r3, r3, 1)
    adc(r1, r1)
    bcc(SAMPLE)
    pop({r3, r4})
    str(r1, [r3, 0])
    add(r3, 4)
    push({r3, r4})
    mov(r1, 1)
    cmp(r3, r4)
    bne(SAMPLE)
    pop({r1, r4})
    bx(lr)

    label(DONE)
    pop({r4, r5, r6, r7})
    mov(r8, r4)
    mov(r9, r5)
    mov(r10, r6)
    mov(r11, r7)


@micropython.asm_thumb
def compare(r0, r1, r2):  # work, differing, state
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
