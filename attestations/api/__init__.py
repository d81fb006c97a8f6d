"""Notes, checks and submissions over the API. The forms' validation and limits apply."""

from ninja import Router

from attestations.api import freezing, history, notes, submissions

router = Router(tags=["community"])
router.add_router("", notes.router)
router.add_router("", submissions.router)
router.add_router("", history.router)
router.add_router("", freezing.router)
