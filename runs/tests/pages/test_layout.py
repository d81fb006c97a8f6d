from django.template import Context, Template
from django.test.utils import override_script_prefix

LINK = "{% load layout %}{% constant %}{% url 'runs' %}{{ name }}{% endconstant %} {{ name }}"


def test_a_constant_part_sees_no_variable():
    page = Template(LINK)
    assert page.render(Context({"name": "first"})) == "/runs first"
    assert page.render(Context({"name": "second"})) == "/runs second"


def test_a_constant_part_follows_the_path_that_the_site_is_mounted_under():
    page = Template(LINK)
    assert page.render(Context()) == "/runs "
    with override_script_prefix("/index/"):
        assert page.render(Context()) == "/index/runs "
