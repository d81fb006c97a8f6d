"""All mail goes out here, so that curators hear of any that fails."""

import logging
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core import mail
from django.template.loader import render_to_string

from attestations.models import FailedMail
from runs.manifests.problems import printable

logger = logging.getLogger(__name__)
_NO_SERVER = "KERNELINDEX_EMAIL_HOST is not set, so the message went only to the server’s output."


def send_mail(
    name: str, recipient: str, context: dict[str, Any], *, account: User | None = None
) -> str:
    """Returns why it failed, if it did. The first line of its template is the subject."""
    subject, _, body = render_to_string(f"attestations/mail/{name}.txt", context).partition("\n")
    error = "" if settings.HAS_MAIL_SERVER else _NO_SERVER
    try:
        mail.send_mail(subject, body, None, [recipient])
    except (OSError, ValueError) as failure:
        error = printable(f"{type(failure).__name__}: {failure}")
        logger.error("Mail was not sent. %s", error)
    message = {"recipient": recipient, "subject": subject, "account": account}
    # Only its latest attempt matters.
    FailedMail.objects.filter(**message).delete()
    if error:
        FailedMail.objects.create(**message, error=error)
    return error
