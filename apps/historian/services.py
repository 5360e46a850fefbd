"""Starting to reprocess a burner's tags."""

from django.db import transaction

from apps.accounts.models import User
from apps.burner.publication_rules import footage_between
from apps.core import audit
from apps.core.models import Topic
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.periodic import repeat
from apps.jobs.services import enqueue
from apps.monitoring.models import utc_datetime
from apps.plant.models import Burner, Site
from apps.registry.promotion import alias_of
from ml.errors import InputError

repeat("apps.historian.publishing.publish_uploads", every_s=1)
REPROCESS = register(
    "historian.reprocess",
    queue=Queue.CPU,
    runner="apps.historian.reprocessing.run_reprocessing",
    audited_as=Topic.RECORD,
)

MAX_REPROCESSED_DAYS = 40


def start_reprocessing(
    *,
    burner: Burner,
    start_s: int,
    end_s: int,
    replace_live: bool = False,
    withdraw: bool = False,
    user: User | None,
) -> Job:
    """Queue a job that classifies a range's uploaded video again with the production version."""
    if not 0 < end_s - start_s <= MAX_REPROCESSED_DAYS * 86_400:
        raise InputError(
            f"The range must end after it starts, and cover at most {MAX_REPROCESSED_DAYS} days."
        )
    alias = alias_of(burner)
    if alias is None and not withdraw:
        raise InputError(f"Nothing is in production for {burner}. Promote a version first.")
    if not withdraw and not footage_between(burner, utc_datetime(start_s), utc_datetime(end_s)):
        raise InputError(
            f"No uploaded video is known to show {burner} in that range. Upload some first, or use "
            "the withdraw option to remove the states recorded there."
        )
    zone = Site.current().zone
    start, end = (utc_datetime(each).astimezone(zone) for each in (start_s, end_s))
    title = f"Reprocess {burner} from {start.isoformat(' ')} to {end.isoformat(' ')}"
    how = [f"with {alias.version}" if alias else "with no model"]
    how += ["replacing live states"] * replace_live + ["withdrawing what has no video"] * withdraw
    with transaction.atomic():
        audit.record(user, Topic.RECORD, f"{title}: asked for, {', '.join(how)}.")
        return enqueue(
            REPROCESS,
            title=title,
            user=user,
            burner=burner.pk,
            version=alias.version_id if alias else None,
            start_s=start_s,
            end_s=end_s,
            replace_live=replace_live,
            withdraw=withdraw,
        )
