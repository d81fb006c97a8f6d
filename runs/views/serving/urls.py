from django.urls import path

from runs.views import sharing
from runs.views.rendering import SERVING
from runs.views.serving import browsing, run

urlpatterns = [
    path("serving", browsing.serving_page, name="serving"),
    path("serving-groups/<key>", browsing.group_page, name="serving-group"),
    path("serving-runs/<ref>", run.run_page, SERVING, name="serving-run"),
    path("serving-runs/<ref>/cite", sharing.cite_page, SERVING, name="serving-run-cite"),
]
