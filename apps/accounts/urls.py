from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.accounts import views
from apps.accounts.access import min_role_to_write
from apps.accounts.models import Role

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.sign_in, name="login"),
    path("sign-out/", min_role_to_write(Role.VIEWER)(LogoutView.as_view()), name="logout"),
    path("password/", views.own_password, name="password"),
    path("users/", views.users, name="users"),
    path("users/<int:pk>/", views.user, name="user"),
    path("audit/", views.audit_trail, name="audit"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke, name="revoke-token"),
]
