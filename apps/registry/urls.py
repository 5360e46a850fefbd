from django.urls import path

from apps.registry import views

app_name = "registry"
urlpatterns = [
    path("", views.versions, name="versions"),
    path("import/", views.import_version, name="import"),
    path("<int:pk>/delete/", views.delete_version, name="delete"),
    path("<int:pk>/promote/", views.promote, name="promote"),
    path("production/<int:pk>/", views.alias, name="alias"),
    path("production/<int:pk>/roll-back/", views.roll_back, name="roll-back"),
    path("production/<int:pk>/delete/", views.delete_alias, name="delete-alias"),
]
