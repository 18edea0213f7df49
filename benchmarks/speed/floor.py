"""The floor: a bare view with one SELECT, behind the middleware that `startproject` gives."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, JsonResponse
from django.urls import path

settings.ROOT_URLCONF = __name__
settings.MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
settings.INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "knox"]
settings.INSTALLED_APPS += ["reviews", "scoring"]
application = get_wsgi_application()

from reviews.models import Claim  # noqa: E402


def one_select(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"text": Claim.objects.get(pk=1).text})


urlpatterns = [path("", one_select)]
