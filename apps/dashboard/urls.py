from django.urls import path

from apps.dashboard import operations, views

app_name = "dashboard"
urlpatterns = [
    path("", views.home, name="home"),
    path("status/", operations.status_page, name="status"),
    path("retention/", operations.retention, name="retention"),
    path("healthz", operations.health, name="health"),
    path("metrics", operations.MetricsView.as_view(), name="metrics"),
    path("demo/", views.demo, name="demo"),
    path("setup/<str:key>/", views.setup, name="setup"),
]
