from django.contrib import admin

from runs.admin import audit, editorial, evidence, imports, run

__all__ = ["audit", "editorial", "evidence", "imports", "run"]

admin.site.site_header = admin.site.site_title = "KernelIndex"
admin.site.index_title = "Curator's desk"
