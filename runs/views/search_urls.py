from django.urls import path

from runs.views.search import search_page

urlpatterns = [path("search", search_page, name="search")]
