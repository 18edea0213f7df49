"""The base of the endpoints that anyone may read."""

from rest_framework.views import APIView

JSON = "application/json"


class PublicView(APIView):
    authentication_classes = ()
    permission_classes = ()
