from django.urls import path

from runs.history import views

urlpatterns = [
    path("history", views.history_page, name="history"),
    path("history.atom", views.regression_feed, name="regression-feed"),
    path("badge.svg", views.badge, name="project-badge"),
    path("history/<key>", views.series_page, name="series"),
    path("compare", views.choose_commits, name="choose-commits"),
    # A branch's name may hold a slash.
    path("compare/<path:first>...<path:last>", views.compare_page, name="commit-compare"),
]
