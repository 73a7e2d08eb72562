"""Elementary functions that the compiler can run on several trials at once.

A call into the C library stops a loop from being vectorised. These are plain arithmetic, right to
the last digit or two, and make the Wiener density about five times as fast.
"""

import math
from typing import Any

import numpy as np
from numba import extending, njit, types

# Division by zero must give inf, as in NumPy: a test for it would also stop vectorisation.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
inlined = njit(forceinline=True, **_OPTIONS)
compiled = njit(cache=True, nogil=True, **_OPTIONS)
# For loops that add up: reordering a sum lets it be vectorised too.
summing = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest integer in the lowest bits
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))

_EXP = tuple(1 / math.factorial(k) for k in range(13))
_ATANH = tuple(2 / (2 * k + 1) for k in range(10))
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10))

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument


def _reinterpret(source: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(target))

    return target(source), emit


@intrinsic
def _bits(_: Any, x: Any) -> Any:
    return _reinterpret(types.float64, types.int64)


@intrinsic
def _float(_: Any, x: Any) -> Any:
    return _reinterpret(types.int64, types.float64)


@intrinsic
def _polynomial(_: Any, x: Any, coefficients: Any) -> Any:
    """Estrin's scheme, whose short chains of dependent steps keep the processor busy."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        power, fused = args[0], ("contract",)
        terms = [builder.extract_value(args[1], k) for k in range(len(coefficients))]
        while len(terms) > 1:
            pairs = [
                builder.fadd(low, builder.fmul(high, power, flags=fused), flags=fused)
                for low, high in zip(terms[::2], terms[1::2], strict=False)
            ]
            terms = pairs + terms[2 * len(pairs) :]
            power = builder.fmul(power, power)
        return terms[0]

    return types.float64(types.float64, coefficients), emit


@inlined
def exp(x: float, floor: float) -> float:
    """exp(max(x, floor)), for a floor above -708 and x below 709."""
    x = x if x > floor else floor
    shifted = x * (1 / math.log(2)) + _ROUNDER
    n = shifted - _ROUNDER
    rest = x - n * _LN2_HIGH - n * _LN2_LOW
    return _polynomial(rest, _EXP) * _float((_bits(shifted) + 1023) << 52)


@inlined
def log(x: float) -> float:
    """For positive, finite x that is not denormal."""
    n = (_bits(x) - _SQRT_HALF_BITS) >> 52
    mantissa = _float(_bits(x) - (n << 52))
    s = (mantissa - 1) / (mantissa + 1)
    return (_float(n + _ROUNDER_BITS) - _ROUNDER) * math.log(2) + s * _polynomial(s * s, _ATANH)


@inlined
def sin(x: float) -> float:
    """For x between -pi/2 and pi/2."""
    return x * _polynomial(x * x, _SIN)
