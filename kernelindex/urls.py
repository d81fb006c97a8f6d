from django.contrib import admin
from django.urls import include, path

from kernelindex import views
from kernelindex.api import api

urlpatterns = [
    # First, or each of its requests would be tried against every page's route.
    path("api/v1/", api.urls),
    path("", include("runs.urls")),
    path("", include("attestations.urls")),
    path("healthz", views.healthz, name="healthz"),
    path("admin/", admin.site.urls),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
