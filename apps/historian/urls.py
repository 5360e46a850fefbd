from django.urls import path

from apps.historian import views

app_name = "historian"
urlpatterns = [path("burners/<int:pk>/reprocess/", views.reprocess, name="reprocess")]
