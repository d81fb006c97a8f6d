from django.urls import path, re_path

from runs.views import artifact

urlpatterns = [
    re_path(r"^artifacts/(?P<hex>[0-9a-f]{64})$", artifact.artifact_page, name="artifact"),
    re_path(r"^artifacts/(?P<hex>[0-9a-f]{64})/raw$", artifact.artifact_text, name="artifact-raw"),
    path("formats/results-table.csv", artifact.table_template, name="table-template"),
]
