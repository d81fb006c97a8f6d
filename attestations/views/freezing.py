from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.views.forms import account_view
from runs.actions.writing import Refused
from runs.models import Snapshot
from runs.queries.lookup import Withdrawn
from runs.snapshots.actions import freeze
from runs.snapshots.freezable import table_at
from runs.snapshots.queries import Frozen, title_of
from runs.snapshots.views import frozen_table
from runs.views.rendering import tombstone

LISTED = 30


@account_view
def freeze_page(request: HttpRequest) -> HttpResponse:
    """Shows what `of`, a page's address, would be frozen as, and the account's snapshots."""
    mine = Snapshot.objects.filter(taken_by=request.user.pk).order_by("-id")[:LISTED]
    context = {"mine": [(each, title_of(each)) for each in mine]}
    refusal = ""
    address = request.GET.get("of")
    if address:
        try:
            table = table_at(address)
            if request.method == "POST":
                with unless_busy():
                    return redirect(freeze(table, account=request.user, lock=writing_as_visitor))
        except Withdrawn as gone:
            return tombstone(request, gone.run)
        except Refused as error:
            refusal = str(error)
        context |= frozen_table(
            Frozen.of(*table.texts(timezone.now().date())), request.GET.get("page")
        )
    page = context | {"refusal": refusal}
    return render(request, "snapshots/freeze.html", page, status=422 if refusal else 200)
