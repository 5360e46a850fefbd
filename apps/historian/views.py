from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import SignedIn
from apps.historian import services
from apps.plant.models import Burner, Site
from apps.registry.promotion import alias_of
from ml.errors import InputError

TO_THE_SECOND = forms.DateTimeInput({"type": "datetime-local", "step": "1"})


class ReprocessingForm(forms.Form):
    start = forms.DateTimeField(label="From", widget=TO_THE_SECOND)
    end = forms.DateTimeField(label="Until", widget=TO_THE_SECOND)
    replace_live = forms.BooleanField(
        label="Also replace states that the live camera recorded", required=False
    )
    withdraw = forms.BooleanField(
        label="Withdraw states from uploads and replays where there is no video of this burner",
        required=False,
    )


def reprocess(request: SignedIn, pk: int) -> HttpResponse:
    burner, form = get_object_or_404(Burner, pk=pk), ReprocessingForm(request.POST or None)
    if form.is_valid():
        given = dict(form.cleaned_data)
        given |= {f"{edge}_s": int(given.pop(edge).timestamp()) for edge in ("start", "end")}
        try:
            return redirect(services.start_reprocessing(burner=burner, **given, user=request.user))
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "burner": burner,
        "alias": alias_of(burner),
        "form": form,
        "time_zone": Site.current().time_zone,
    }
    return render(request, "historian/reprocess.html", context)
