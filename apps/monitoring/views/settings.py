from collections import Counter

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_read
from apps.accounts.models import Role
from apps.core.errors import cleaned
from apps.monitoring import services
from apps.monitoring.alarms import raising
from apps.monitoring.forms import DelayForm, DestinationForm
from apps.monitoring.models import Delay, Delivery, Destination
from apps.monitoring.notifications import outbox


@min_role_to_read(Role.ENGINEER)
@never_cache
def settings(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    """With `pk`, the form changes that destination."""
    edited = get_object_or_404(Destination, pk=pk) if pk else None
    form, secret = DestinationForm(request.POST or None, instance=edited), ""
    if form.is_valid():
        address = form.cleaned_data["address"]
        secret = services.save_destination(form.save(commit=False), address, user=request.user)
        if not secret:
            messages.success(request, f"The destination {form.instance} has been saved.")
            return redirect("monitoring:settings")
        form = DestinationForm()
    deliveries = Delivery.objects.filter(destination=OuterRef("pk")).order_by("-pk")
    waiting = Counter(outbox.waiting().values_list("destination", flat=True))
    destinations = Destination.objects.annotate(
        last_sent=Subquery(deliveries.exclude(sent_at=None).values("sent_at")[:1]),
    )
    context = {
        "form": form,
        "secret": secret,
        "destinations": [(each, waiting[each.pk]) for each in destinations],
        "rules": raising.site_rules(),
    }
    return render(request, "monitoring/settings.html", context)


@require_POST
def delay(request: SignedInRequest) -> HttpResponse:
    services.set_delay(row := Delay(**cleaned(DelayForm(request.POST))), user=request.user)
    messages.success(request, f"{row}.")
    return redirect("monitoring:settings")


@require_POST
def send_test_message(request: SignedInRequest, pk: int) -> HttpResponse:
    outbox.enqueue_test(get_object_or_404(Destination, pk=pk))
    messages.success(request, "A test message is on its way. The list below will show the result.")
    return redirect("monitoring:settings")


@require_POST
def delete_destination(request: SignedInRequest, pk: int) -> HttpResponse:
    services.delete_destination(get_object_or_404(Destination, pk=pk), user=request.user)
    return redirect("monitoring:settings")
