from django.urls import path

from attestations.views import notes, reports

urlpatterns = [
    path("runs/<ref>/attest", notes.attest, name="attest"),
    path("runs/<ref>/notes", notes.notes_page, name="run-notes"),
    path("runs/<ref>/report", reports.report, name="report"),
    path("reports/<key>", reports.report_state, name="report-state"),
]
