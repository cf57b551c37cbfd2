# mypy: ignore-errors
"""`Predictor`'s two kernels for ARM boards. `predict` has their specifications."""

from array import array

import micropython
from micropython import const

from wayside_node.engine.pool import check_readings

_COUNT = const(1)
_NO_INTEGERS = array("i")


def labeller(pool):
    # These are quicker to reach than attributes. With a fifth, each call would allocate.
    admit, count = pool.kernels.admit, pool.model.attribute_count
    work, tables = pool.buffers

    @micropython.viper
    def label(readings):
        try:  # `check_readings`'s first test, without the call
            usual = type(readings) is array and len(readings) == count
            if not (usual and readings != _NO_INTEGERS):
                check_readings(readings, count)
        except NotImplementedError:
            check_readings(readings, count)
        ptr32(int(work))[_COUNT] = 0
        return admit(work, tables, readings)

    return label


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
