from collections.abc import Collection
from typing import Any
from urllib.parse import unquote, urlsplit

from django import forms
from django.conf import settings
from django.core.validators import validate_email
from django.forms.models import model_to_dict

from apps.datasets.models import Recording
from apps.monitoring.alarms.delays import DEFAULTS
from apps.monitoring.models import IN_USE, Camera, Destination
from apps.monitoring.notifications.senders import SENDERS
from apps.monitoring.services import check_model
from apps.plant.models import Burner
from apps.registry.models import Alias, BurnerAssignment, ModelKind, ModelVersion
from apps.registry.ready_model import READY, UNPREPARED_LABEL, ready_version
from ml.errors import InputError
from ml.readers.cameras.feed import SCHEMES

MAX_REPLAYS = 500
"""How many of the latest recordings the form offers as replays."""


class AddressField(forms.CharField):
    """An address may hold a password, so it is never shown again, even after a form error."""

    widget = forms.PasswordInput({"type": "text", "autocomplete": "off", "spellcheck": "false"})

    def __init__(self, schemes: Collection[str], **options: Any) -> None:
        super().__init__(max_length=2000, **options)
        self._schemes = schemes

    def clean(self, value: Any) -> str:
        if not (address := str(super().clean(value))):
            return address
        try:
            parts = urlsplit(address)
            _ = parts.port
        except ValueError:
            parts = None
        if parts and parts.scheme not in self._schemes:
            raise forms.ValidationError(
                f"The address must begin with one of these: {', '.join(self._schemes)}."
            )
        if parts and parts.scheme == "mailto":
            for recipient in parts.path.split(","):
                validate_email(recipient)
        # An @ after the host means that an unencoded / ? or # in the password ended the host.
        elif (
            not (parts and parts.hostname and address.isprintable())
            or " " in address
            or "@" in parts.path + parts.query + parts.fragment
        ):
            raise forms.ValidationError(
                "The address is incomplete, or has a character that must be encoded. "
                "Write a space as %20. In a password or a path, "
                "write / ? # and @ as %2F, %3F, %23 and %40."
            )
        assert parts is not None
        return parts.scheme + address[len(parts.scheme) :]


class CameraForm(forms.ModelForm):  # type: ignore[type-arg]
    new_address = AddressField(
        SCHEMES,
        label="Address",
        required=False,
        help_text="For example, rtsp://user:password@host/stream. For an MJPEG stream or single "
        "JPEGs, begin with http:// or https://. Once saved, only the host is shown.",
    )
    model = forms.ChoiceField(
        required=False,
        help_text="A burner's camera always uses that burner's production version. If there is "
        "none yet, the model that you choose here is put in production. For a fire camera or a "
        "replay, choose an alias (such as F3@production) to follow each promotion, or a version "
        "to stay on that version. The ready model watches for fire with no training.",
    )
    field_order = ["name", "burner", "new_address", "replay", "model"]

    class Meta:
        model = Camera
        fields = ["name", "burner", "replay", "keep_days", "finds_freezes", "enabled"]
        labels = {
            "burner": "What it watches",
            "replay": "Or replay a recording",
            "keep_days": "Days to keep unlabelled pictures",
            "finds_freezes": "Detect a frozen picture (fire cameras only)",
            "enabled": "Watch this camera",
        }
        help_texts = {
            "burner": "Choose a burner, or a scene to watch for fire. This cannot be changed "
            "later.",
            "replay": "A replay plays an uploaded recording once, as if it were a live camera. "
            "Leave the address empty to use one.",
            "keep_days": "A fire camera saves some pictures for review. They are deleted after "
            "this many days, unless somebody labelled them or they raised an alarm.",
            "finds_freezes": "A camera that keeps sending the same picture then counts as no "
            "signal. Turn this off if a live but very still scene is reported as frozen.",
            "enabled": "While this is off, the camera records no states and raises no alarms.",
        }

    def __init__(self, *args: Any, replaces: Camera | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        camera: Camera = self.instance
        before = replaces or camera
        self._others = Camera.objects.filter(IN_USE).exclude(pk=before.pk or 0)
        if replaces:
            self.initial.update(
                model_to_dict(replaces, ["name", "burner", "keep_days", "finds_freezes"])
            )
        self._models: dict[str, Alias | ModelVersion] = {
            **{f"alias-{each.pk}": each for each in Alias.objects.all()},
            **{f"version-{each.pk}": each for each in ModelVersion.objects.listed()},
        }
        production = (
            [("", "The burner's production version")] if BurnerAssignment.objects.exists() else []
        )
        choices = {
            kind: [(key, str(each)) for key, each in self._models.items() if each.kind == kind]
            for kind in ModelKind
        }
        if ready_version() is None:
            choices[ModelKind.FIRE].append((READY, UNPREPARED_LABEL))
        fields["model"].choices = production + [
            (kind.label, each) for kind, each in choices.items()
        ]
        fields["burner"].queryset = Burner.objects.filter(IN_USE)
        fields["burner"].empty_label = "A scene, for fire"
        fields["burner"].label_from_instance = "The burner {}".format
        fields["replay"].empty_label = "No"
        uploaded = Recording.objects.filter(dataset__kept_live=False).order_by("-pk")
        offered = [camera.replay_id or 0, *uploaded.values_list("pk", flat=True)[:MAX_REPLAYS]]
        fields["replay"].queryset = uploaded.filter(pk__in=offered).select_related("dataset")
        fields["replay"].label_from_instance = lambda each: f"{each.dataset}: {each.file_name}"
        if before.pk:
            fields["burner"].disabled = True  # a change would mix two burners' histories
        if before.alias_id or before.pinned_id:
            self.initial["model"] = (
                f"alias-{before.alias_id}" if before.alias_id else f"version-{before.pinned_id}"
            )
        elif before.pk and not before.burner_id:
            self.initial["model"] = READY
        if camera.address_is_unreadable:
            fields["new_address"].help_text = (
                "The saved address cannot be decrypted. Enter it again. "
                f"It began with {camera.shown_address}"
            )
        elif camera.shown_address:
            fields["new_address"].help_text = f"Leave this empty to keep {camera.shown_address}"

    def clean_name(self) -> str:
        if self._others.filter(name=(name := str(self.cleaned_data["name"]))).exists():
            raise forms.ValidationError("Another camera has this name. Choose a different one.")
        return name

    def clean_burner(self) -> Burner | None:
        burner: Burner | None = self.cleaned_data["burner"]
        if burner and (other := self._others.filter(burner=burner).first()):
            raise forms.ValidationError(
                f"{other} already watches this burner. Open it on the Live page, and press Replace."
            )
        return burner

    def clean(self) -> dict[str, Any]:
        given, camera = super().clean() or {}, self.instance
        if self.errors:
            return given
        if given["replay"] and given["new_address"]:
            raise forms.ValidationError("Give an address or a recording, not both.")
        if not (given["replay"] or given["new_address"] or camera.shown_address):
            raise forms.ValidationError("Give the camera's address, or choose a recording.")
        model = self._models.get(given["model"])
        try:
            if given["model"] != READY:
                check_model(model, given["burner"], replay=bool(given["replay"]))
            elif given["burner"]:
                raise InputError("This camera needs a burner model, and ready is a fire model.")
            if given["replay"] or given["new_address"]:
                camera.address = given["new_address"]
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        camera.alias, camera.pinned = (model, None) if isinstance(model, Alias) else (None, model)
        return given


class DestinationForm(forms.ModelForm):  # type: ignore[type-arg]
    address = AddressField(
        SENDERS,
        help_text="Write https://host/path for a webhook, mailto:one@example.com,two@example.com "
        "for email, or mqtt://user:password@host/topic for MQTT. Once a webhook or MQTT address "
        "is saved, only its host is shown.",
    )
    field_order = ["name", "address"]

    class Meta:
        model = Destination
        fields = ["name", "lowest_priority", "replays", "skips_maintenance"]
        help_texts = {
            "lowest_priority": "Only alarms of this priority or a higher one are sent here.",
            "replays": "A replay is an uploaded recording that is played as if it were a camera.",
            "skips_maintenance": "These have low priority, and report a dirty or moved camera.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and not self.instance.address_is_unreadable:
            self.fields["address"].required = False
            self.fields[
                "address"
            ].help_text = f"Leave this empty to keep {self.instance.shown_address}"

    def clean_address(self) -> str:
        parts = urlsplit(address := self.cleaned_data["address"])
        if parts.scheme == "mailto" and not settings.EMAIL_HOST:
            raise forms.ValidationError(
                "No mail server is set, so email cannot be sent. "
                "Ask an administrator to set FLAMEWEB_SMTP_URL."
            )
        if parts.scheme.startswith("mqtt") and (parts.fragment or {*"+#"} & {*unquote(parts.path)}):
            raise forms.ValidationError(
                "The MQTT topic cannot contain the wildcards + or #. Give one exact topic."
            )
        return str(address)


class DelayForm(forms.Form):
    kind = forms.ChoiceField(choices=[(kind, kind.label) for kind in DEFAULTS])
    on_s = forms.IntegerField(label="On delay", min_value=1, max_value=3600)
    off_s = forms.IntegerField(label="Off delay", min_value=1, max_value=3600)


class ShelvingForm(forms.Form):
    minutes = forms.IntegerField(min_value=1, max_value=10**6)


class OutOfServiceForm(forms.Form):
    minutes = forms.IntegerField(min_value=1, max_value=10**6)
    reason = forms.CharField(max_length=200)
