# mypy: ignore-errors
"""From samples to band powers, in Thumb assembly. Offsets into `state` are in bytes.

The prologue that MicroPython adds saves r4-r7 and lr, so lr and r12 serve as spare registers.
"""

import micropython


@micropython.asm_thumb
def scan(r0, r1, r2, r3):  # block, work, hann, state
    push({r1, r2, r3})
    ldr(r5, [r3, 0])
    add(r0, r0, r5)
    add(r0, r0, r5)  # r0: the next sample
    ldr(r2, [r3, 4])
    ldr(r4, [r3, 8])
    mov(r12, r4)  # r12: the fold
    mul(r4, r2)
    lsl(r4, r4, 8)
    add(r5, r5, r4)
    str(r5, [r3, 0])
    lsl(r2, r2, 1)  # r2: the stride
    mov(r4, 1)
    lsl(r4, r4, 10)
    add(r3, r1, r4)
    mov(lr, r3)  # lr: the end of work
    lsl(r5, r4, 2)  # r5: lowest
    mov(r6, 0)  # r6: highest
    mov(r4, 128)  # r4: the sum, rounded

    label(GATHER)
    ldrh(r7, [r0, 0])
    add(r0, r0, r2)
    mov(r3, r12)
    cmp(r3, 1)
    bne(FOLD)
    label(STORE)
    str(r7, [r1, 0])
    add(r1, 4)
    add(r4, r4, r7)
    cmp(r7, r5)
    blt(LOWER)
    label(NOT_LOWER)
    cmp(r7, r6)
    bgt(HIGHER)
    label(NOT_HIGHER)
    mov(r3, lr)
    cmp(r1, r3)
    bne(GATHER)
    b(GATHERED)

    # The rare cases stand aside, since a branch not taken is the cheaper.
    label(LOWER)
    mov(r5, r7)
    b(NOT_LOWER)
    label(HIGHER)
    mov(r6, r7)
    b(NOT_HIGHER)
    label(FOLD)
    ldrh(r3, [r0, 0])
    add(r7, r7, r3)
    add(r0, r0, r2)
    ldrh(r3, [r0, 0])
    add(r7, r7, r3)
    add(r0, r0, r2)
    ldrh(r3, [r0, 0])
    add(r7, r7, r3)
    add(r0, r0, r2)
    lsr(r7, r7, 2)
    b(STORE)

    label(GATHERED)
    pop({r1, r2, r3})
    str(r5, [r3, 12])
    str(r6, [r3, 16])
    lsr(r4, r4, 8)  # r4: the mean
    sub(r5, r4, r5)
    sub(r7, r6, r4)  # r7: the peak
    cmp(r7, r5)
    bge(PEAKED)
    mov(r7, r5)
    label(PEAKED)
    mov(r0, r7)
    mul(r0, r7)
    str(r0, [r3, 32])
    mov(r6, 2)  # r6: the shift, which is 14 less the headroom
    label(WIDEN)
    add(r6, 1)
    lsr(r7, r7, 1)
    bne(WIDEN)
    mov(r0, 14)
    sub(r0, r0, r6)
    str(r0, [r3, 24])
    push({r3})
    mov(r0, 0)  # r0: crossings
    mov(r5, 0)  # r5: energy
    mov(r12, r0)  # r12: the last sample

    label(TAPER)
    ldr(r7, [r1, 0])
    sub(r7, r7, r4)
    mov(r3, r12)
    mov(r12, r7)
    eor(r3, r7)
    lsr(r3, r3, 31)
    add(r0, r0, r3)
    ldrh(r3, [r2, 0])
    mul(r3, r7)
    asr(r3, r6)
    str(r3, [r1, 0])
    mul(r7, r7)
    add(r5, r5, r7)
    add(r1, 4)
    add(r2, 2)
    mov(r3, lr)
    cmp(r1, r3)
    bne(TAPER)

    pop({r3})
    str(r0, [r3, 20])
    str(r5, [r3, 28])


@micropython.asm_thumb
def fft(r0, r1):  # work, hann
    mov(r5, r1)  # r5: hann
    mov(r1, 1)
    lsl(r1, r1, 9)  # r1: from a butterfly's first point to its second
    add(r2, r0, r1)
    add(r2, r2, r1)
    mov(r12, r2)  # r12: the end of work
    mov(lr, r0)  # lr: its start
    mov(r7, 4)  # r7: from one twiddle to the next

    label(STAGE)
    mov(r0, lr)  # r0: the first point
    mov(r6, 0)  # r6: the twiddle

    label(TWIDDLE)
    push({r0, r5, r6, r7})
    add(r5, r5, r6)
    mov(r4, 1)
    lsl(r4, r4, 12)
    ldrh(r2, [r5, 0])
    sub(r2, r4, r2)  # r2: cos
    add(r5, 128)
    ldrh(r3, [r5, 0])
    sub(r3, r3, r4)  # r3: sin

    label(BUTTERFLY)
    add(r7, r0, r1)
    ldr(r4, [r0, 0])
    ldr(r5, [r7, 0])
    add(r6, r4, r5)
    str(r6, [r0, 0])
    sub(r4, r4, r5)  # r4: the real difference
    ldr(r5, [r0, 4])
    ldr(r6, [r7, 4])
    add(r5, r5, r6)
    str(r5, [r0, 4])
    sub(r5, r5, r6)
    sub(r5, r5, r6)  # r5: the imaginary difference
    mov(r6, r4)
    mul(r6, r2)
    mov(r0, r5)
    mul(r0, r3)
    add(r6, r6, r0)
    asr(r6, r6, 12)
    str(r6, [r7, 0])
    mul(r5, r2)
    mul(r4, r3)
    sub(r5, r5, r4)
    asr(r5, r5, 12)
    str(r5, [r7, 4])
    add(r0, r7, r1)
    mov(r4, r12)
    cmp(r0, r4)
    bcc(BUTTERFLY)

    pop({r0, r5, r6, r7})
    add(r0, 8)
    add(r6, r6, r7)
    cmp(r6, 255)
    bls(TWIDDLE)
    lsl(r7, r7, 1)
    lsr(r1, r1, 1)
    cmp(r1, 8)
    bge(STAGE)


@micropython.asm_thumb
def bands(r0, r1, r2, r3):  # work, hann, route, state
    mov(r12, r0)  # r12: work
    add(r3, 36)
    mov(lr, r3)  # lr: the first band
    ldrb(r3, [r2, 0])

    label(BIN)
    mov(r0, r12)
    lsl(r3, r3, 3)
    add(r3, r3, r0)  # r3: the bin
    ldrb(r4, [r2, 1])
    lsl(r4, r4, 3)
    add(r0, r0, r4)  # r0: its mirror
    ldr(r4, [r3, 0])
    ldr(r5, [r3, 4])
    ldr(r6, [r0, 0])
    ldr(r7, [r0, 4])
    add(r0, r4, r6)
    sub(r3, r5, r7)
    push({r0, r3})  # the even samples' part
    sub(r4, r4, r6)  # r4: across
    add(r5, r5, r7)  # r5: along

    add(r1, 2)
    mov(r0, 1)
    lsl(r0, r0, 12)
    ldrh(r6, [r1, 0])
    sub(r6, r0, r6)  # r6: cos
    mov(r7, 128)
    add(r7, r7, r1)
    ldrh(r7, [r7, 0])
    sub(r7, r7, r0)  # r7: sin

    mov(r0, r5)
    mul(r0, r6)
    mov(r3, r4)
    mul(r3, r7)
    sub(r0, r0, r3)
    asr(r0, r0, 12)
    mul(r4, r6)
    mul(r5, r7)
    add(r4, r4, r5)
    asr(r4, r4, 12)
    pop({r5, r6})
    add(r0, r0, r5)
    sub(r4, r6, r4)
    asr(r0, r0, 4)
    asr(r4, r4, 4)
    mul(r0, r0)
    mul(r4, r4)
    add(r0, r0, r4)  # r0: the power

    ldrb(r3, [r2, 2])
    lsl(r3, r3, 3)
    mov(r4, lr)
    add(r3, r3, r4)  # r3: its band
    ldr(r4, [r3, 0])
    add(r4, r4, r0)
    str(r4, [r3, 0])
    ldr(r4, [r3, 4])
    cmp(r0, r4)
    ble(WEAKER)
    str(r0, [r3, 4])
    label(WEAKER)
    add(r2, 3)
    ldrb(r3, [r2, 0])
    cmp(r3, 0)
    bne(BIN)
