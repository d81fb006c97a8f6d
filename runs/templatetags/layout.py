"""For the parts of a page that are the same on every page."""

from django import template
from django.template.base import NodeList, Parser, Token
from django.urls import get_script_prefix

register = template.Library()


class _Constant(template.Node):
    def __init__(self, nodelist: NodeList) -> None:
        self.nodelist = nodelist
        # By the path that the site is mounted under, which `{% url %}` puts first.
        self.rendered: dict[str, str] = {}

    def render(self, context: template.Context) -> str:
        prefix = get_script_prefix()
        if prefix not in self.rendered:
            self.rendered[prefix] = self.nodelist.render(context.new())
        return self.rendered[prefix]


@register.tag
def constant(parser: Parser, token: Token) -> template.Node:
    """What stands before `{% endconstant %}` sees no variable, and so is rendered only once."""
    nodelist = parser.parse(("endconstant",))
    parser.delete_first_token()
    return _Constant(nodelist)
