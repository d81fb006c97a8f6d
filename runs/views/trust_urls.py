from django.urls import path

from runs.views import trust

urlpatterns = [
    path("methodology", trust.methodology, name="methodology"),
    path("advisories", trust.advisory_list, name="advisories"),
    path("advisories.atom", trust.AdvisoryFeed(), name="advisory-feed"),
    path("advisories/<int:number>", trust.advisory_page, name="advisory"),
    path("compare/implementations", trust.implementation_comparison, name="head-to-head"),
]
