from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from reviews.models import Role, User


class IsMember(BasePermission):
    """Anyone with a role. The verbs themselves check for the higher ones."""

    message = "This needs the editor role."

    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.user, User) and request.user.holds(Role.EDITOR)
