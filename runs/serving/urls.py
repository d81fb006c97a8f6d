from django.urls import path

from runs.serving.views import browsing, run
from runs.views import sharing
from runs.views.rendering import SERVING

urlpatterns = [
    path("serving", browsing.serving_page, name="serving"),
    path("serving-groups/<key>", browsing.group_page, name="serving-group"),
    path("serving-runs/<ref>", run.run_page, SERVING, name="serving-run"),
    path("serving-runs/<ref>/cite", sharing.cite_page, SERVING, name="serving-run-cite"),
]
