from django.urls import path

from runs.views import history

urlpatterns = [
    path("history", history.history_page, name="history"),
    path("history.atom", history.regression_feed, name="regression-feed"),
    path("badge.svg", history.badge, name="project-badge"),
    path("history/<key>", history.series_page, name="series"),
    path("compare", history.choose_commits, name="choose-commits"),
    # A branch's name may hold a slash.
    path("compare/<path:first>...<path:last>", history.compare_page, name="commit-compare"),
]
