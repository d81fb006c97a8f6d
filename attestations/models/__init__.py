from attestations.models.attestation import Attestation
from attestations.models.counter import RateCounter
from attestations.models.report import Report
from attestations.models.token import PersonalToken

__all__ = ["Attestation", "PersonalToken", "RateCounter", "Report"]
