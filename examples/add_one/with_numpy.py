"""Calls the kernel on numpy arrays, which are passed without a copy."""

import add_one
import numpy

library = add_one.load()
x = numpy.arange(4, dtype=numpy.float32)
y = numpy.empty_like(x)
library.add_one(x, y)
print(y.tolist())
