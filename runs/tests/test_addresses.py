import pytest
from django.urls import NoReverseMatch, reverse, set_script_prefix

from runs.addresses import address


@pytest.mark.parametrize("key", ["ab" * 32, "gemm-n128_k2", "0" * 64, "a b", "µ%?#", "A.b"])
@pytest.mark.parametrize("route", ["run", "report", "operation", "model", "api:get_run"])
def test_an_address_is_what_reverse_gives(route, key):
    assert address(route, key) == reverse(route, args=[key])


@pytest.mark.parametrize("key", ["", "a/b"])
def test_a_key_that_fits_no_route_is_refused(key):
    with pytest.raises(NoReverseMatch):
        address("operation", key)


def test_addresses_follow_the_prefix_that_the_site_is_served_under():
    assert (address("compare"), address("gpu", "b200")) == ("/compare", "/gpus/b200")
    set_script_prefix("/ki/")
    try:
        assert (address("compare"), address("gpu", "b200")) == ("/ki/compare", "/ki/gpus/b200")
    finally:
        set_script_prefix("/")
