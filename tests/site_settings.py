"""The real settings for a site that a test starts, but with a quick password hash."""

import atexit
import gc

from rocky.settings import *  # noqa: F403

# Tests start hundreds of processes, and each would spend a fifth of its time on a last collection.
atexit.register(gc.freeze)

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
