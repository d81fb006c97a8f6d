"""Notes, checks and submissions over the API. The forms' validation and limits apply."""

from ninja import Router

from attestations.api import notes, submissions

router = Router(tags=["community"])
router.add_router("", notes.router)
router.add_router("", submissions.router)
