from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.password_validation import validate_password

from apps.accounts import throttling
from apps.accounts.models import Role, User
from apps.accounts.services import TokenDecision
from apps.accounts.tokens import MAX_TOKEN_DAYS, MAX_TOKEN_NAME_LENGTH, TOKEN_ROLES, valid_tokens

ROLES_HELP = (
    "A viewer can only look. A reviewer can also label and handle alarms. An engineer can also "
    "upload data, train models and change settings."
)


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request is not None
        name, address = self.cleaned_data.get("username", ""), self.request.META["REMOTE_ADDR"]
        if not throttling.allow_attempt(name, address):
            raise forms.ValidationError(
                "There have been too many attempts to sign in. Wait 15 minutes, and try again."
            )
        given = super().clean()
        if self.user_cache:
            throttling.reset_attempts(name, address)
        return given


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_TOKEN_NAME_LENGTH,
        help_text="The program that will use the token, such as PI.",
    )
    role = forms.ChoiceField(
        choices=[(role, role.label) for role in TOKEN_ROLES], help_text=ROLES_HELP
    )
    days = forms.IntegerField(
        label="Days until it expires",
        required=False,
        min_value=1,
        max_value=MAX_TOKEN_DAYS,
        help_text="Leave this empty for a token that works until it is revoked.",
    )


class NewUserForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username", "role"]
        help_texts = {"role": ROLES_HELP, "username": ""}


class UserForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, help_text=ROLES_HELP)
    is_active = forms.BooleanField(label="May sign in", required=False)
    password = forms.CharField(
        label="New password",
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text="Leave this empty to keep the present password.",
    )
    their_tokens = forms.ChoiceField(
        label="The tokens that they made",
        required=False,
        choices=[("", "Not decided"), *TokenDecision.choices],
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data, initial={"role": user.role, "is_active": user.is_active})
        if made := valid_tokens().filter(made_by=user):
            names = ", ".join(f"{token} ({token.account.role})" for token in made)
            field = self.fields["their_tokens"]
            field.help_text = (
                "Before you lock this user out or lower their role, choose what happens to these "
                f"tokens: {names}."
            )
        else:
            del self.fields["their_tokens"]
