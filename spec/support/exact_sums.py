"""Usage: exact_sums.py SEED ROUNDS. Prints hard sums and dot products, with results from fractions.

A line has the kind of case, the type, log10 of the condition number, and then in hexadecimal the
bytes of the result and of each input.
"""
import bisect
import math
import random
import struct
import sys
from fractions import Fraction


class Format:
    def __init__(self, name, code, precision, largest):
        self.name, self.code, self.precision, self.largest = name, code, precision, largest
        self.size = struct.calcsize(code)
        self.least = 2 - largest - precision
        self.infinity = (2 * largest + 1) << (precision - 1)

    def of_bits(self, bits):
        return struct.unpack("<" + self.code, bits.to_bytes(self.size, "little"))[0]

    def exact(self, bits):
        return Fraction(self.of_bits(bits) if bits < self.infinity else 2 ** (self.largest + 1))

    def nearest(self, value):
        """Searches the floats in order, so it shares no method with the code under test."""
        size = abs(value)
        above = bisect.bisect_left(range(self.infinity), size, key=self.exact)
        bits = min(above, max(above - 1, 0), key=lambda b: (abs(self.exact(b) - size), b % 2))
        return -self.of_bits(bits) if value < 0 else self.of_bits(bits)

    def narrow(self, value):
        return struct.unpack(self.code, struct.pack(self.code, value))[0]

    def near(self, exponent):
        return self.narrow(math.ldexp(random.uniform(-1, 1), exponent))

    def any(self):
        return self.of_bits(random.randrange(self.infinity)) * random.choice((-1, 1))


def product(term):
    return math.prod(map(Fraction, term))


def ill_conditioned(form, factors, digits):
    """Large terms, and then ever smaller ones that each cancel what is left."""
    span, count = math.ceil(digits * math.log2(10)), random.randrange(60, 300)
    terms = [[form.near(random.randint(0, span) // factors) for _ in range(factors)]
             for _ in range(count)] + [[form.narrow(2.0 ** (span // factors + 1))] * factors]
    total = sum(map(product, terms))
    for step in reversed(range(count)):
        others = [form.near(span * step // count // 2) or 1.0] * (factors - 1)
        wanted = Fraction(form.near(span * step // count)) - total
        terms.append([form.narrow(float(wanted / product(others))), *others])
        total += product(terms[-1])
    return terms


def cancelling(form, factors, rest):
    """Terms of every exponent and their opposites, whose sums overflow on the way."""
    terms = [[form.any() for _ in range(factors)] for _ in range(random.randrange(100))]
    terms += [[form.of_bits(form.infinity - 1)] * factors] * 3
    return terms + [[-x, *others] for x, *others in terms] + rest


def ties(form, factors):
    """A float, half of its last place, and perhaps a speck that decides the tie."""
    lowest, highest = form.least + 2 - factors, form.largest + 1 - form.precision
    full = 2 ** form.precision - 1
    even = random.randrange(full // 2 + 1, full, 2)
    least, others = math.ldexp(1, form.least), factors - 1
    for place, bits, speck in (
        (None, even, 0), (None, even, 1), (None, even + 1, 0), (None, even + 1, -1),
        (highest, full, 0), (highest, full, -1), (lowest, 0, 0), (lowest, 0, 1),
    ):
        place, sign = place or random.randint(-99, 99), random.choice((-1, 1))
        yield [[math.ldexp(sign * bits, place)] + [1.0] * others,
               [math.ldexp(sign, place - 1 + others)] + [0.5] * others,
               [sign * speck * least] + [least] * others]


def cases(form, factors):
    for digits in (10, 20, 33) if form.size == 4 else (20, 100, 301):
        yield "ill-conditioned", ill_conditioned(form, factors, digits)
    for rest in ties(form, factors):
        yield "tie", cancelling(form, factors, rest)
    for exponent in (form.least + 8, 0, form.largest):
        rest = [[form.near(exponent // factors) for _ in range(factors)] for _ in range(9)]
        yield "cancelling", cancelling(form, factors, rest)
    yield "zero", cancelling(form, factors, [])
    yield "spread", [[form.any() for _ in range(factors)] for _ in range(random.randrange(1, 9))]


def log10(value):
    return math.log10(value.numerator) - math.log10(value.denominator)


random.seed(int(sys.argv[1]))
for form in (Format("f32", "f", 24, 127), Format("f64", "d", 53, 1023)) * int(sys.argv[2]):
    for factors in (1, 2):
        for kind, terms in cases(form, factors):
            random.shuffle(terms)
            values = list(map(product, terms))
            total = sum(values)
            condition = log10(sum(map(abs, values)) / abs(total)) if total else 0
            columns = [[form.nearest(total)], *zip(*terms)]
            packed = (struct.pack("<%d%s" % (len(c), form.code), *c).hex() for c in columns)
            print(kind, form.name, "%.1f" % condition, *packed)
