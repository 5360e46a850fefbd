"""The periodic tasks that keep an installation from filling its disk."""

from apps.jobs.periodic import RunsIn, repeat

repeat("apps.operations.cleanup.clean_up_database", every_s=3600)
repeat("apps.operations.retention.delete_expired", every_s=3600)
repeat("apps.operations.cleanup.clean_up_local_files", every_s=3600, runs_in=RunsIn.EVERY_MACHINE)
