"""Tasks, which are Django's own from 6.0 and a package before that."""

from typing import TYPE_CHECKING

import django

if django.VERSION >= (6,) and not TYPE_CHECKING:
    from django.tasks import task
else:
    from django_tasks import task

__all__ = ["task"]
