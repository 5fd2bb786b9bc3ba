import pytest
from support.behaviour import library


@pytest.fixture(params=["peer", "ours"], ids=["peer_headers", "our_headers"])
def lib(request):
    return library(request.param)
