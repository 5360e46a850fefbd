from django.urls import path

from apps.datasets import media_views, reading_views, views
from apps.datasets.models import CoalLog, Recording

app_name = "datasets"
urlpatterns = [
    path("<int:pk>/import/", views.start_import, name="import"),
    path("<int:pk>/import-from-server/", views.import_from_server, name="import-from-server"),
    path("<int:pk>/label-folder/", views.label_folder, name="label-folder"),
    path("<int:pk>/abandon/", views.abandon_unimported, name="abandon-unimported"),
    path("<int:pk>/confirm-burner/", views.confirm_burner, name="confirm-burner"),
    path("<int:pk>/rules/", views.set_rules, name="rules"),
    path("<int:pk>/delete/", views.delete, name="delete"),
    path("uploads/<uuid:pk>/abandon/", views.abandon_upload, name="abandon-upload"),
    path("logs/<int:pk>/read/", reading_views.read_log, name="read-log"),
    path("tables/<int:pk>/", reading_views.table, name="table"),
    path("tables/<int:pk>/reset/", reading_views.reset_table, name="reset-table"),
    path("<int:pk>/name-pattern/", reading_views.name_pattern, name="name-pattern"),
    path("logs/<int:pk>/aside/", views.remove_from_dataset, {"model": CoalLog}, "log-aside"),
    path(
        "recordings/<int:pk>/aside/",
        views.remove_from_dataset,
        {"model": Recording},
        "recording-aside",
    ),
    path("recordings/<int:pk>/", views.correct_recording, name="correct-recording"),
    path("recordings/<int:pk>/<int:second>.jpg", media_views.frame, name="frame"),
    path("recordings/<int:pk>/<int:second>.mp4", media_views.clip, name="clip"),
    path("pictures/<int:pk>/label/", views.label_picture, name="label"),
    path(
        "pictures/<int:pk>/small.jpg",
        media_views.picture,
        {"side": media_views.THUMBNAIL},
        "thumbnail",
    ),
    path(
        "pictures/<int:pk>/large.jpg", media_views.picture, {"side": media_views.LARGE}, "picture"
    ),
]
