from django.contrib import messages
from django.db.models import Count, Max, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts import deleting
from apps.accounts.access import SignedIn, seen_by
from apps.accounts.models import Role
from apps.accounts.refusals import cleaned
from apps.monitoring import alarms, outbox, services
from apps.monitoring.forms import DelayForm, DestinationForm
from apps.monitoring.models import Delay, Delivery, Destination
from apps.monitoring.senders import new_secret


@seen_by(Role.ENGINEER)
@never_cache
def settings(request: SignedIn) -> HttpResponse:
    form, secret = (
        DestinationForm(request.POST or None, instance=Destination(secret=new_secret())),
        "",
    )
    if form.is_valid():
        added = services.add_destination(form.save(commit=False), user=request.user)
        form, secret = DestinationForm(), added.secret * added.address.startswith("http")
    latest = Delivery.objects.filter(destination=OuterRef("pk")).order_by("-pk")
    destinations = Destination.objects.annotate(
        waiting=Count("deliveries", filter=Q(deliveries__due_at__isnull=False)),
        last_sent=Max("deliveries__sent_at"),
        error=Subquery(latest.values("error")[:1]),
    )
    context = {
        "form": form,
        "secret": secret,
        "destinations": destinations,
        "rules": alarms.site_rules(),
    }
    return render(request, "monitoring/settings.html", context)


@require_POST
def delay(request: SignedIn) -> HttpResponse:
    services.set_delay(row := Delay(**cleaned(DelayForm(request.POST))), user=request.user)
    messages.success(request, f"{row}.")
    return redirect("monitoring:settings")


@require_POST
def try_destination(request: SignedIn, pk: int) -> HttpResponse:
    outbox.post_test(get_object_or_404(Destination, pk=pk))
    messages.success(request, "A test message is on its way. Reload to see how it fared.")
    return redirect("monitoring:settings")


@require_POST
def delete_destination(request: SignedIn, pk: int) -> HttpResponse:
    deleting.delete(get_object_or_404(Destination, pk=pk), user=request.user)
    return redirect("monitoring:settings")
