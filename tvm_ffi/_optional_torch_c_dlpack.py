"""Part of `_compat`, under the module name by which Apache TVM and TileLang import it."""


def load_torch_c_dlpack_extension() -> None:
    """Return None: there is no extension to build or load.

    Recent releases of torch carry the DLPack exchange API, and older ones go through `__dlpack__`.
    """
