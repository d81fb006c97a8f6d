from django.urls import include, path, re_path

from runs.views import (
    compare,
    directory,
    group,
    home,
    implementation,
    operation,
    records,
    run,
    run_list,
)

urlpatterns = [
    path("", home.home, name="home"),
    path("runs", run_list.run_list, name="runs"),
    path("runs/<ref>", run.run_page, name="run"),
    path("runs/<ref>/manifest", run.manifest_page, name="run-manifest"),
    path("groups/<key>", group.group_page, name="group"),
    path("compare", compare.compare_page, name="compare"),
    path("operations", operation.operation_list, name="operations"),
    path("operations/<slug>", operation.operation_page, name="operation"),
    path("implementations/<slug>", implementation.implementation_page, name="implementation"),
    path("implementations/<slug>/diff", implementation.diff_page, name="implementation-diff"),
    path("projects", directory.project_list, name="projects"),
    path("projects/<slug>", directory.project_page, name="project"),
    path("gpus", directory.gpu_list, name="gpus"),
    path("gpus/<slug>", directory.gpu_page, name="gpu"),
    path("models", directory.model_list, name="models"),
    # A model's name is a tag, and may hold a slash.
    re_path(r"^models/(?P<slug>.*[^/])$", directory.model_page, name="model"),
    path("sources", directory.source_list, name="sources"),
    path("sources/<slug>", directory.source_page, name="source"),
    path("records", records.record_list, name="records"),
    path("records.atom", records.record_feed, name="record-feed"),
    path("", include("runs.views.artifact_urls")),
    path("", include("runs.views.search_urls")),
    path("", include("runs.views.sharing_urls")),
    path("", include("runs.views.trust_urls")),
]
