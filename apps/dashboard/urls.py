from django.urls import path

from apps.dashboard import views

app_name = "dashboard"
urlpatterns = [
    path("", views.home, name="home"),
    path("review/", views.review, name="review"),
    path("demo/", views.demo, name="demo"),
    path("setup/<str:key>/", views.setup, name="setup"),
]
