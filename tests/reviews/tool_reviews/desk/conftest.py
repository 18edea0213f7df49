import pytest

from tests.support import git
from tests.support.browser import new_page, sign_in
from tests.support.site import running_site


@pytest.fixture(scope="module")
def forge(tmp_path_factory):
    with git.serve(tmp_path_factory.mktemp("forge")) as forge:
        yield forge


@pytest.fixture(scope="module")
def site(browser, forge, tmp_path_factory):
    with running_site(
        tmp_path_factory.mktemp("site"), ROCKY_GIT_HOSTS=forge.host, **forge.env
    ) as site:
        site.tokens = site.add_cast()
        yield site


@pytest.fixture
def window(browser, site):
    pages = []

    def opened(role=None):
        pages.append(new_page(browser, site))
        return sign_in(pages[-1], role) if role else pages[-1]

    yield opened
    for page in pages:
        page.context.close()
