from django.contrib import admin

from runs.admin import audit, editorial, evidence, imports, lookups, run, runners, trust

__all__ = ["audit", "editorial", "evidence", "imports", "lookups", "run", "runners", "trust"]

admin.site.site_header = admin.site.site_title = "KernelIndex"
admin.site.index_title = "Curator's desk"
