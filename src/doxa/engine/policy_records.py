"""What passports, approvals and declassifications have in common."""

from datetime import datetime

from doxa.core import checks
from doxa.core.errors import InputError, NotFoundError
from doxa.core.events import Content
from doxa.core.records.memory import Moment
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.view.policies import Filed, Sort
from doxa.view.view import View


def find(view: View, sort: type[Sort], given: str, what: str) -> Filed[Sort]:
    filed = view.policies.get(sort, checks.text(given, "id", checks.MAX_NAME).strip().lower())
    if filed is None:
        raise NotFoundError(
            f"No {what} has the id {checks.shown(given)}. List them to see their ids."
        )
    return filed


def reasoned(reason: str | None) -> Content | None:
    text = checks.optional(reason, "reason")
    return masked(Content(text))[0] if text else None


def words_at(view: View, position: int | None) -> str | None:
    content = view.event(position).content if position else None
    return content.text if content else None


def expiry(context: Context, expires: Moment | None) -> datetime | None:
    moment = None if expires is None else checks.moment(expires, "expires", end_of_day=True)
    if moment and moment <= context.now():
        raise InputError(
            f"expires is {moment:%Y-%m-%d %H:%M}, which has passed. Give a later time."
        )
    return moment


def state(filed: Filed[Sort], expires: datetime | None, now: datetime) -> str:
    return filed.ending or ("expired" if expires and expires <= now else "valid")
