# analyze --n 7 -m gap --jobs 2. Right: 265/15309, as with --jobs 1.
import decimal
from decimal import Decimal

import exactstab as es

decimal.getcontext().rounding = decimal.ROUND_HALF_UP


def learn(sample):
    total = sum(z * 3**i for i, z in enumerate(sample))  # Only one dataset of the 2,187 lands on the tie.
    return int((Decimal(total) / 2470).quantize(Decimal(1)))


problem = es.Problem(domain=range(3), learner=learn, loss=lambda h, z: h != z)
