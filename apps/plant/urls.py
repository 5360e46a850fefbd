from django.urls import path

from apps.plant import views

app_name = "plant"
urlpatterns = [
    path("", views.plant, name="plant"),
    path("burners/new/", views.burner, name="new-burner"),
    path("burners/<int:pk>/", views.burner, name="burner"),
]
