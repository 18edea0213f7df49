from django.urls import include, path

from reviews import admin
from rocky.reader_urls import routes

urlpatterns = [
    path("", include((routes("public"), "public"))),
    path("api/v1/", include((routes("public_api", "api"), "api"))),
    path("desk/", include((routes("desk"), "desk"))),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "rocky.errors.bad_request"
handler403 = "rocky.errors.forbidden"
handler404 = "rocky.errors.not_found"
handler500 = "rocky.errors.server_error"
