from django.urls import path

from attestations.views import account, notes, reports, signing_in, submit

urlpatterns = [
    path("runs/<ref>/attest", notes.attest, name="attest"),
    path("runs/<ref>/notes", notes.notes_page, name="run-notes"),
    path("runs/<ref>/report", reports.report, name="report"),
    path("reports/<key>", reports.report_state, name="report-state"),
    path("submit", submit.submit_page, name="submit"),
    path("account", account.account_page, name="account"),
    path("account/submissions/<int:number>", submit.submission_page, name="submission"),
    path("account/notes/<int:number>/withdraw", account.withdraw_note, name="withdraw-note"),
    path("account/tokens/<int:number>/revoke", account.revoke_token, name="revoke-token"),
    path("account/delete", account.delete_account, name="delete-account"),
    path("account/sign-up", signing_in.sign_up, name="sign-up"),
    path("account/sign-in", signing_in.sign_in, name="login"),
    path("account/sign-out", signing_in.sign_out, name="logout"),
    path("account/password", signing_in.change_password, name="password_change"),
    path("account/reset", signing_in.reset_password, name="password_reset"),
    path("account/reset/<uidb64>/<token>", signing_in.set_password, name="password_reset_confirm"),
]
