"""The stored history that the tags are read from."""

from django.db import models

from apps.monitoring.models.cameras import utc_datetime


class Block(models.Model):
    """Five minutes of one series, as the raw records that `history.values.unpack` reads."""

    series = models.CharField(max_length=80)
    start_s = models.BigIntegerField()
    first_serial = models.BigIntegerField()
    last_serial = models.BigIntegerField()
    values = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "start_s"], name="one_block")]
        indexes = [models.Index(fields=["series", "last_serial", "first_serial"], name="written")]

    def __str__(self) -> str:
        return f"{self.series} from {utc_datetime(self.start_s)}"


class Flag(models.Model):
    """A stretch of time in which a yes-or-no tag had one value."""

    serial = models.BigIntegerField(primary_key=True)
    series = models.CharField(max_length=90)
    name = models.CharField(max_length=40)
    value = models.BooleanField()
    assumed = models.BooleanField(default=False)
    """Whether the value is only assumed, which gives it uncertain quality."""
    start_s = models.BigIntegerField()
    end_s = models.BigIntegerField(null=True)
    """None for the current value."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["series", "name"], condition=models.Q(end_s=None), name="one_in_force"
            )
        ]
        indexes = [models.Index(fields=["series", "name", "start_s"], name="flag_history")]

    def __str__(self) -> str:
        return f"{self.series}.{self.name} from {utc_datetime(self.start_s)}"


class Counter(models.Model):
    """The last serial given out. There is one row, and a writer holds its lock until it commits."""

    serial = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.serial)
