from django.urls import include, path

from runs.views import compare, group, home, operation, run, run_list

urlpatterns = [
    path("", home.home, name="home"),
    path("runs", run_list.run_list, name="runs"),
    path("runs/<ref>", run.run_page, name="run"),
    path("runs/<ref>/manifest", run.manifest_page, name="run-manifest"),
    path("groups/<key>", group.group_page, name="group"),
    path("compare", compare.compare_page, name="compare"),
    path("operations", operation.operation_list, name="operations"),
    path("operations/<slug>", operation.operation_page, name="operation"),
    path("", include("runs.views.artifact_urls")),
    path("", include("runs.views.search_urls")),
    path("", include("runs.views.sharing_urls")),
    path("", include("runs.views.trust_urls")),
]
