from django.urls import path

from apps.operations import views

app_name = "operations"
urlpatterns = [
    path("status/", views.status_page, name="status"),
    path("retention/", views.retention, name="retention"),
    path("healthz", views.health, name="health"),
    path("metrics", views.MetricsView.as_view(), name="metrics"),
]
