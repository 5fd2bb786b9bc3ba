"""A class of Apache TVM FFI that its users test with. It loads on first use."""

from typing import Any

from tvm_ffi import core


class DLTensorTestWrapper:
    """Offers a tensor through the C exchange table, to test that route without torch."""

    __dlpack_c_exchange_api__ = core._exchange_table_for_tests()

    def __init__(self, tensor: core.Tensor) -> None:
        self.tensor = tensor

    def __tvm_ffi_env_stream__(self) -> int:
        return core._env_get_current_stream(*self.__dlpack_device__())

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **kwargs: Any) -> Any:
        return self.tensor.__dlpack__(**kwargs)
