from django.urls import path

from attestations.views import (
    account,
    claims,
    freezing,
    maintaining,
    notes,
    reports,
    signing_in,
    submit,
)
from runs.views.rendering import SERVING

urlpatterns = [
    path("runs/<ref>/attest", notes.attest, name="attest"),
    path("runs/<ref>/notes", notes.notes_page, name="run-notes"),
    path("runs/<ref>/report", reports.report, name="report"),
    path("serving-runs/<ref>/attest", notes.attest, SERVING, name="serving-attest"),
    path("serving-runs/<ref>/notes", notes.notes_page, SERVING, name="serving-run-notes"),
    path("serving-runs/<ref>/report", reports.report, SERVING, name="serving-report"),
    path("reports/<key>", reports.report_state, name="report-state"),
    path("projects/<slug>/settings", maintaining.settings_page, name="project-settings"),
    path("submit", submit.submit_page, name="submit"),
    path("account/freeze", freezing.freeze_page, name="freeze"),
    path("account", account.account_page, name="account"),
    path("account/submissions/<int:number>", submit.submission_page, name="submission"),
    path("account/notes/<int:number>/withdraw", account.withdraw_note, name="withdraw-note"),
    path("account/tokens/<int:number>/revoke", account.revoke_token, name="revoke-token"),
    path("account/start-project", claims.start_project, name="start-project"),
    path("account/claims/<int:number>/withdraw", claims.withdraw_claim, name="withdraw-claim"),
    path("account/email", account.change_email, name="change-email"),
    path("account/delete", account.delete_account, name="delete-account"),
    path("account/sign-up", signing_in.sign_up, name="sign-up"),
    path("account/sign-up/draft", signing_in.sign_up_with_draft, name="sign-up-with-draft"),
    path("account/invitation/<key>", signing_in.accept_invitation, name="invitation"),
    path("account/sign-in", signing_in.SignIn.as_view(), name="login"),
    path("account/sign-in/draft", signing_in.sign_in_with_draft, name="sign-in-with-draft"),
    path("account/sign-out", signing_in.sign_out, name="logout"),
    path("account/password", signing_in.change_password, name="password_change"),
    path("account/reset", signing_in.reset_password, name="password_reset"),
    path("account/reset/<uidb64>/<token>", signing_in.set_password, name="password_reset_confirm"),
]
