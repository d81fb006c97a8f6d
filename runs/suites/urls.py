from django.urls import path

from runs.suites import views

urlpatterns = [
    path("suites", views.suite_list, name="suites"),
    path("suites/kernelbench/levels", views.levels_page, name="suite-levels"),
    path("suites/<slug>", views.suite_page, name="suite"),
    path("suites/<slug>/<key>/<system>", views.system_page, name="suite-system"),
]
