from attestations.admin import invitations, mail, notes, reports

__all__ = ["invitations", "mail", "notes", "reports"]
