from django.urls import path

from runs.snapshots import views

urlpatterns = [
    path("snapshots/<ref>", views.snapshot_page, name="snapshot"),
]
