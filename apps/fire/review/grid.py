"""Choosing a set's images for the grid. Every filter is a parameter of the page's address."""

from typing import Any

from django import forms
from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, QuerySet

from apps.accounts.models import User
from apps.datasets import selectors
from apps.datasets.models import CLASSES, Box, Dataset, Picture, PictureLabel
from apps.fire.models import Decision, Run
from ml.fire.inference.three_way import Domain
from ml.labels import Split

ANY = ("", "Any")
SMOKE = {"true": ("Smoke", True), "false": ("No smoke", False), "none": ("Unknown", None)}
SMOKE_CHOICES = [ANY, *((name, title) for name, (title, _) in SMOKE.items())]
NETWORKS = {
    "p_fire": "The cascade",
    "p_first": "The first stage alone",
    "p_second": "The second stage alone",
}


def _predicts(label: str, score: str) -> Q:
    return Q(**{f"decision__{score}__{'gt' if label == PictureLabel.FIRE else 'lte'}": 0.5})


def _right(score: str) -> Q:
    fire, other = (Q(label=label) & _predicts(label, score) for label in CLASSES)
    return fire | other


def _wrong(score: str) -> Q:
    fire, other = (Q(label=a) & _predicts(b, score) for a, b in (CLASSES, CLASSES[::-1]))
    return fire | other


def _networks_differ(score: str) -> Q:
    one, other = (
        _predicts(a, "p_first") & _predicts(b, score) for a, b in (CLASSES, CLASSES[::-1])
    )
    return one | other


DISAGREEMENTS = {
    "label": ("Between the model and the label", _wrong("p_fire")),
    "networks": (
        "Between the networks",
        _networks_differ("p_second") | _networks_differ("p_opinion"),
    ),
    "fixed": ("Corrected by the second stage", _right("p_fire") & _wrong("p_first")),
    "broken": ("Made wrong by the second stage", _wrong("p_fire") & _right("p_first")),
}


class GridFilter(forms.Form):
    run = forms.ModelChoiceField(
        Run.objects.none(), label="Model", required=False, empty_label="None"
    )
    domain = forms.ChoiceField(
        required=False,
        choices=[ANY, *((d, d.title()) for d in Domain), ("person", "Needs a person")],
        help_text="Positive is surely fire, negative is surely not, and boundary is doubtful.",
    )
    predicted = forms.ChoiceField(
        label="The model said", required=False, choices=[ANY, *((c, c.label) for c in CLASSES)]
    )
    network = forms.ChoiceField(
        label="According to",
        help_text='The stage that "The model said" refers to.',
        required=False,
        choices=[("", "The cascade"), *list(NETWORKS.items())[1:]],
    )
    label = forms.ChoiceField(
        required=False, choices=[ANY, *PictureLabel.choices, ("none", "Unlabelled")]
    )
    smoke = forms.ChoiceField(label="Smoke label", required=False, choices=SMOKE_CHOICES)
    predicted_smoke = forms.ChoiceField(
        label="Smoke, by the model", required=False, choices=SMOKE_CHOICES[:-1]
    )
    boxes = forms.ChoiceField(
        required=False, choices=[ANY, ("true", "Has boxes"), ("false", "Has no boxes")]
    )
    disagreement = forms.ChoiceField(
        required=False,
        choices=[
            ANY,
            *((name, title) for name, (title, _) in DISAGREEMENTS.items()),
            ("reviewers", "Between reviewers"),
            ("duplicates", "Between labels of near-duplicates"),
        ],
    )
    reviewer = forms.ModelChoiceField(
        User.objects.order_by("username"), label="Labelled by", required=False, empty_label="Anyone"
    )
    source = forms.CharField(label="Folder or video", required=False, strip=False)
    duplicates = forms.BooleanField(label="Only near-duplicates", required=False)
    # A comparison's links add these: its test images, and those on which its runs differ.
    unseen_by = forms.TypedMultipleChoiceField(
        coerce=int, required=False, widget=forms.MultipleHiddenInput
    )
    unlike = forms.ModelChoiceField(Run.objects.all(), required=False, widget=forms.HiddenInput)
    # A version's page adds these: the images that it was not trained on, or its labels at training.
    unseen = forms.BooleanField(required=False, widget=forms.HiddenInput)
    tested_as = forms.MultipleChoiceField(
        choices=PictureLabel.choices, required=False, widget=forms.MultipleHiddenInput
    )

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data)
        self._dataset = dataset
        runs: Any = self.fields["run"]
        runs.queryset = Run.objects.listed().filter(dataset=dataset)
        runs.label_from_instance = lambda run: f"{run.version}{', test images' * run.test_only}"
        self.fields["unseen_by"].choices = runs.queryset.values_list("pk", "pk")  # type: ignore[attr-defined]
        self.fields["source"].widget.attrs["list"] = "sources"

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        asks = (
            given.get("domain")
            or given.get("predicted")
            or given.get("predicted_smoke")
            or given.get("disagreement") in DISAGREEMENTS
        )
        if asks and not given.get("run"):
            raise forms.ValidationError("Choose a model, to filter by what it decided.")
        return given

    def pictures(self) -> QuerySet[Picture]:
        """The pictures that match the filter.

        With a run, they are in review order, and have `predicted`, `p_fire`, `p_smoke` and
        `decision_pk`.
        """
        if not self.is_valid():
            return Picture.objects.none()
        given, conditions = self.cleaned_data, []
        pictures = self._dataset.pictures.all()
        if duplicates := given["duplicates"] or given["disagreement"] == "duplicates":
            conflicting = given["disagreement"] == "duplicates"
            pictures = selectors.duplicates(self._dataset, conflicting=conflicting)
        if given["unseen_by"]:
            learnt = Decision.objects.filter(run__in=given["unseen_by"], trained_on=True)
            pictures &= selectors.test_images(self._dataset).exclude(
                pk__in=learnt.values("picture")
            )
        if given["label"]:
            conditions.append(Q(label=given["label"].replace("none", "")))
        if given["smoke"]:
            conditions.append(Q(smoke=SMOKE[given["smoke"]][1]))
        if given["boxes"]:
            boxed = Q(Exists(Box.objects.filter(picture=OuterRef("pk"))))
            conditions.append(boxed if given["boxes"] == "true" else ~boxed)
        if given["reviewer"]:
            conditions.append(Q(labelled_by=given["reviewer"]))
        if given["source"]:
            conditions.append(Q(source=given["source"]))
        if given["disagreement"] == "reviewers":
            conditions.append(Q(disputed=True))
        if not given["run"]:
            return pictures.filter(*conditions)
        decided = (
            pictures.alias(
                decision=FilteredRelation("decisions", condition=Q(decisions__run=given["run"]))
            )
            .filter(*conditions, *self._decision_conditions(), decision__isnull=False)
            .annotate(
                decision_pk=F("decision__pk"),
                predicted=F("decision__label"),
                p_fire=F("decision__p_fire"),
                p_smoke=F("decision__p_smoke"),
            )
        )
        return (
            decided
            if duplicates
            else decided.order_by("-decision__review_priority", "-decision__pk")
        )

    def _decision_conditions(self) -> list[Q]:
        given, conditions = self.cleaned_data, []
        if given["domain"] == "person":
            conditions.append(Q(decision__needs_review=True))
        elif given["domain"]:
            conditions.append(Q(decision__domain=given["domain"]))
        if given["unseen"]:
            conditions.append(Q(decision__trained_on=False))
        if labels := given["tested_as"]:
            tested = given["run"].version.training_samples.filter(
                split=Split.TEST, label__in=labels
            )
            conditions.append(Q(pk__in=tested.values("picture")))
        if other := given["unlike"]:
            same = other.decisions.filter(picture=OuterRef("pk"), label=OuterRef("decision__label"))
            conditions.append(~Q(Exists(same)))
        if given["predicted"]:
            conditions.append(_predicts(given["predicted"], given["network"] or "p_fire"))
        if given["predicted_smoke"]:
            conditions.append(Q(decision__smoke=SMOKE[given["predicted_smoke"]][1]))
        if given["disagreement"] in DISAGREEMENTS:
            conditions.append(DISAGREEMENTS[given["disagreement"]][1])
        return conditions
