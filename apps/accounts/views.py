from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts import services
from apps.accounts.access import SignedIn, changed_by
from apps.accounts.forms import TokenForm
from apps.accounts.models import Role, Token


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    context = {"needs_administrator": services.needs_administrator()}
    return LoginView.as_view(template_name="accounts/login.html", extra_context=context)(request)


@never_cache
def tokens(request: SignedIn) -> HttpResponse:
    if not request.user.has_role(Role.ADMINISTRATOR):
        raise PermissionDenied
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = TokenForm(), services.create_token(**form.cleaned_data)
    live = Token.objects.filter(account__is_active=True).select_related("account")
    return render(request, "accounts/tokens.html", {"form": form, "secret": secret, "tokens": live})


@changed_by(Role.ADMINISTRATOR)
@require_POST
def revoke_token(request: SignedIn, pk: int) -> HttpResponse:
    services.revoke_token(get_object_or_404(Token, pk=pk))
    return redirect("accounts:tokens")
