from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts import services
from apps.accounts.access import SignedInRequest, min_role_to_read, min_role_to_write
from apps.accounts.forms import NewUserForm, SignInForm, TokenForm, UserForm
from apps.accounts.models import Role, Token, User
from apps.accounts.tokens import create_token, revoke_token, unrevoked_tokens
from apps.core.models import AuditEntry, Topic
from apps.core.pagination import UncountedPage
from ml.errors import InputError

PEOPLE = User.objects.filter(token=None).order_by("-is_active", "username")
for_administrators = min_role_to_read(Role.ADMINISTRATOR)


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    view = LoginView.as_view(
        template_name="accounts/login.html",
        authentication_form=SignInForm,
        extra_context={"needs_administrator": services.needs_administrator()},
    )
    return view(request)


@min_role_to_write(Role.VIEWER)
def own_password(request: SignedInRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/form.html", {"form": form, "title": "Your password"})
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password has been changed.")
    return redirect("dashboard:home")


@for_administrators
def users(request: SignedInRequest) -> HttpResponse:
    form = NewUserForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/users.html", {"form": form, "people": PEOPLE.all()})
    services.add_user(form.save(commit=False), by=request.user)
    return redirect("accounts:users")


@for_administrators
def user(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(PEOPLE, pk=pk)
    form = UserForm(found, request.POST or None)
    if form.is_valid():
        try:
            services.change_user(found, **form.cleaned_data, by=request.user)
            return redirect("dashboard:home" if found == request.user else "accounts:users")
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "accounts/form.html", {"form": form, "title": str(found)})


@for_administrators
@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = TokenForm(), create_token(**form.cleaned_data, by=request.user)
    context = {"form": form, "secret": secret, "tokens": unrevoked_tokens()}
    return render(request, "accounts/tokens.html", context)


@for_administrators
@require_POST
def revoke(request: SignedInRequest, pk: int) -> HttpResponse:
    revoke_token(get_object_or_404(Token, pk=pk), by=request.user)
    return redirect("accounts:tokens")


@min_role_to_read(Role.ENGINEER)
def audit_trail(request: SignedInRequest) -> HttpResponse:
    entries, topic = AuditEntry.objects.select_related("user"), request.GET.get("topic")
    chosen = entries.filter(topic=topic) if topic in Topic.values else entries
    page = UncountedPage(chosen, 100, request.GET.get("page"))
    return render(
        request, "accounts/audit.html", {"page": page, "topics": Topic.choices, "topic": topic}
    )
