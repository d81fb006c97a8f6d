from django.contrib import admin

from runs.admin import (
    advisories,
    audit,
    editorial,
    evidence,
    exports,
    imports,
    lookups,
    run,
    runners,
    side_effects,
    trust,
)

__all__ = [
    "advisories",
    "audit",
    "editorial",
    "evidence",
    "exports",
    "imports",
    "lookups",
    "run",
    "runners",
    "side_effects",
    "trust",
]

admin.site.site_header = admin.site.site_title = "KernelIndex"
admin.site.index_title = "Curation"
