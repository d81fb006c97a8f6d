from django.urls import path

from runs.views import sharing, sitemap

urlpatterns = [
    path("runs/<ref>/cite", sharing.cite_page, name="run-cite"),
    path("runs/<ref>/badge.svg", sharing.badge, name="run-badge"),
    path("robots.txt", sharing.site_note, {"name": "robots.txt"}),
    path("llms.txt", sharing.site_note, {"name": "llms.txt"}),
    path("sitemap.xml", sitemap.sitemap_index, name="sitemap"),
    path("sitemap-<slug:name>-<int:number>.xml", sitemap.sitemap_page, name="sitemap-page"),
]
