import secrets

from django.contrib.auth.models import User

from attestations.models import PersonalToken
from runs.actions.writing import Refused
from runs.models.rerun import token_hash

MOST_TOKENS = 20


def issue_token(account: User, name: str) -> str:
    """The secret, which is not kept and so cannot be shown again."""
    if account.tokens.count() >= MOST_TOKENS:
        raise Refused(f"An account may have {MOST_TOKENS} tokens. Revoke one first.")
    secret = f"ki_{secrets.token_urlsafe(32)}"
    _, is_new = account.tokens.get_or_create(
        name=name, defaults={"secret_hash": token_hash(secret)}
    )
    if not is_new:
        raise Refused("You have a token of this name. Revoke it, or choose another name.")
    return secret


def account_with_token(secret: str) -> User | None:
    tokens = PersonalToken.objects.filter(secret_hash=token_hash(secret), account__is_active=True)
    token = tokens.select_related("account").first()
    return token.account if token else None
