from django.urls import path

from runs.views import cases, snapshots, suites

urlpatterns = [
    path("suites", suites.suite_list, name="suites"),
    path("suites/<slug>", suites.suite_page, name="suite"),
    path("suites/<slug>/<key>/<system>", suites.system_page, name="suite-system"),
    path("compare/implementations", cases.implementation_comparison, name="head-to-head"),
    path("snapshots/<ref>", snapshots.snapshot_page, name="snapshot"),
]
