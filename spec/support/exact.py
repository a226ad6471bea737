"""Checks the deep check's oracle with fractions, and its bits with NumPy.

Each line of input is an operation, the format of its result, the result's bits, and then the
operands as FORMAT:BITS. This prints each line whose result is wrong, and then how many it read.
"""
import math
import operator
import sys
from fractions import Fraction

import numpy

# The bits of the significand, and the largest exponent.
FLOATS = {"f16": (11, 15), "bf16": (8, 127), "f32": (24, 127), "f64": (53, 1023)}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
               "==": operator.eq, "!=": operator.ne}
numpy.seterr(all="ignore")


def decode(name, bits):
    if name == "bool":
        return bits == "true"
    if name == "bf16":
        name, bits = "f32", bits + "0000"
    kind = ">%s%d" % (name[0], int(name[1:]) // 8)
    return numpy.frombuffer(bytes.fromhex(bits), kind)[0].item()


def rounded(name, value):
    """The nearest float to a fraction that is not zero, with ties to even."""
    precision, largest = FLOATS[name]
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, 1 - largest) - precision + 1)
    size = round(size / unit) * unit
    result = math.inf if size >= 2 ** (largest + 1) else float(size)
    return -result if value < 0 else result


def apply(name, function, *operands):
    """The hardware gives the sign of an exact zero, and whatever comes of infinity and NaN."""
    if all(map(math.isfinite, operands)) and (function is not operator.truediv or operands[1]):
        value = function(*map(Fraction, operands))
        if value:
            return rounded(name, value)
    return float(function(*map(numpy.longdouble, operands)))


def root(x):
    """Within 2^-2000 of the root, and never a tie unless it is the root."""
    scaled = x * 4**2000
    whole = math.isqrt(int(scaled))
    return Fraction(2 * whole + (whole * whole != scaled), 2**2001)


def loop(name, step, carried, *terms):
    for term in terms:
        if step in ("least", "greatest"):
            wins = term < carried if step == "least" else not carried > term
            carried = term if wins else carried
        elif step == "horner":
            carried = apply(name, operator.add, apply(name, operator.mul, carried, 0.75), term)
        else:
            carried = apply(name, getattr(operator, step[:3]), carried, term)
    return carried


def evaluate(op, name, *operands):
    x = operands[0]
    if op in ARITHMETIC:
        return apply(name, ARITHMETIC[op], *operands)
    if op in COMPARISONS:
        return COMPARISONS[op](*operands)
    if op.startswith("loop."):
        return loop(name, op[5:], *operands)
    return {
        "&&": lambda: all(operands),
        "||": lambda: any(operands),
        "!": lambda: not x,
        "negate": lambda: -x,
        "abs": lambda: abs(x),
        "sqrt": lambda: rounded(name, root(Fraction(x))) if 0 < x < math.inf else float(numpy.sqrt(x)),
        "fma": lambda: apply(name, lambda a, b, c: a * b + c, *operands),
        "select": lambda: operands[1] if x else operands[2],
        "convert": lambda: apply(name, operator.pos, x),
        "through_f16": lambda: apply("f16", operator.pos, x),
        "from_bool": lambda: float(x),
        "from_integer": lambda: apply(name, operator.pos, x),
        "to_integer": lambda: int(x),
    }[op]()


count = 0
for count, line in enumerate(sys.stdin, 1):
    op, name, bits, *operands = line.split()
    expected = evaluate(op, name, *(decode(*operand.split(":")) for operand in operands))
    if repr(expected) != repr(decode(name, bits)):
        print(line.strip(), "should be", expected)
print(count, "read")
