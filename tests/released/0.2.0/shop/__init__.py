"""A hand-written package. The release wrote its stub package, `shop-stubs`."""

import tvm_ffi


def _total(count: int) -> int:
    return 2 * count


tvm_ffi.register_global_func("shop.total", _total)
tvm_ffi.init_ffi_api("shop", __name__)
