from attestations.admin import notes, reports

__all__ = ["notes", "reports"]
