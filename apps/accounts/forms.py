from django import forms

from apps.accounts.services import LONGEST_TOKEN_NAME, TOKEN_ROLES


class TokenForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_TOKEN_NAME, help_text="What will use it.")
    role = forms.ChoiceField(
        choices=[(role, role.label) for role in TOKEN_ROLES],
        help_text="A viewer reads, a reviewer also labels, an engineer also uploads and trains.",
    )
