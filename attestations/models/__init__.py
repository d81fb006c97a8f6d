from attestations.models.attestation import Attestation
from attestations.models.counter import RateCounter
from attestations.models.invitation import Invitation
from attestations.models.mail import FailedMail
from attestations.models.report import Report
from attestations.models.retired_name import RetiredName
from attestations.models.token import PersonalToken

__all__ = [
    "Attestation",
    "FailedMail",
    "Invitation",
    "PersonalToken",
    "RateCounter",
    "Report",
    "RetiredName",
]
