"""Who has a document open. It is kept in the cache, since nothing depends on it."""

from django.core.cache import cache

from reviews.models import User

# A browser wakes a tab in the background only once a minute.
REMEMBERED_SECONDS = 75


def check_in(*, document_id: int, actor: User) -> list[User]:
    """Note that this person is here, and return the others who are."""
    cache.set(f"here:{document_id}:{actor.pk}", True, REMEMBERED_SECONDS)
    team = User.objects.filter(is_active=True).exclude(role="").exclude(pk=actor.pk)
    others = {f"here:{document_id}:{person.pk}": person for person in team}
    here = cache.get_many(others)
    return [person for key, person in others.items() if key in here]
