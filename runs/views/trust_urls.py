from django.urls import path

from runs.caching import public_page
from runs.views import trust

urlpatterns = [
    path("methodology", trust.methodology, name="methodology"),
    path("advisories", trust.advisory_list, name="advisories"),
    path("advisories.atom", public_page(trust.AdvisoryFeed()), name="advisory-feed"),
    path("advisories/<int:number>", trust.advisory_page, name="advisory"),
]
