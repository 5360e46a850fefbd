from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.core.errors import cleaned
from apps.monitoring import retirement
from apps.monitoring.alarms import out_of_service
from apps.monitoring.forms import OutOfServiceForm
from apps.monitoring.models import IN_USE
from apps.plant.models import Burner


@min_role_to_write(Role.REVIEWER)
@require_POST
def set_service_status(request: SignedInRequest, pk: int) -> HttpResponse:
    burner = get_object_or_404(Burner, IN_USE, pk=pk)
    if "put_back" in request.POST:
        out_of_service.put_back(burner, user=request.user)
    else:
        given = cleaned(OutOfServiceForm(request.POST))
        out_of_service.take_out(burner, **given, user=request.user)
    camera = None if "from_list" in request.POST else burner.cameras.filter(IN_USE).first()
    return redirect(camera or "monitoring:alarms")


@require_POST
def retire(request: SignedInRequest, pk: int) -> HttpResponse:
    retirement.retire_burner(burner := get_object_or_404(Burner, pk=pk), user=request.user)
    messages.success(request, f"{burner} is retired. Its history and its tags are kept.")
    return redirect("plant:plant")


@require_POST
def reinstate(request: SignedInRequest, pk: int) -> HttpResponse:
    retirement.reinstate_burner(burner := get_object_or_404(Burner, pk=pk), user=request.user)
    messages.success(request, f"{burner} is in use again. Add its camera on the Live page.")
    return redirect("plant:plant")
