from attestations.admin import accounts, invitations, mail, notes, reports

__all__ = ["accounts", "invitations", "mail", "notes", "reports"]
