from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import SignedInRequest
from apps.plant.forms import BurnerForm, SiteForm
from apps.plant.models import Burner, Site
from apps.plant.services import save_burner, set_time_zone


def plant(request: SignedInRequest) -> HttpResponse:
    form = SiteForm(request.POST or None, initial={"time_zone": Site.current().time_zone})
    if form.is_valid():
        set_time_zone(form.cleaned_data["time_zone"], user=request.user)
        messages.success(request, "The time zone is saved.")
        return redirect("plant:plant")
    burners = Burner.objects.select_related("mill", "assignment__alias__version")
    burners = burners.order_by(F("retired_at").asc(nulls_first=True), "name")
    return render(request, "plant/plant.html", {"form": form, "burners": burners})


def burner(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    form = BurnerForm(
        request.POST or None, instance=get_object_or_404(Burner, pk=pk) if pk else None
    )
    if form.is_valid():
        save_burner(form.save(commit=False), user=request.user)
        messages.success(request, f"{form.instance} is saved.")
        return redirect("plant:plant")
    return render(request, "plant/burner.html", {"form": form})
