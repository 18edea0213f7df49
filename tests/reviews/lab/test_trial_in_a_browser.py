"""A trial from its forms to a reader's replay, with a worker that is killed on the way."""

import gzip
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import model as scripted
from tests.support.browser import (
    approve_and_publish,
    new_page,
    open_tab,
    press,
    serious_violations,
    sign_in,
)
from tests.support.cases import write_files
from tests.support.lab import require_a_lab
from tests.support.site import migrated_home, running_site, wait_for

pytestmark = pytest.mark.slow


def test_a_skill_goes_from_forms_to_a_grade_that_replays_with_no_model(browser, tmp_path):
    require_a_lab()
    files = {"README.md": "# Filing", "skills/filing/SKILL.md": scripted.SKILL}
    pack = write_files(tmp_path / "filing", files)
    with scripted.serve(tmp_path) as model:
        variables = {"ROCKY_JOB_LEASE_SECONDS": "4"}
        with running_site(tmp_path, **variables) as site:
            site.tokens = site.add_cast()
            add_the_service(sign_in(new_page(browser, site), "admin"), model)
            page = sign_in(new_page(browser, site), "editor")
            set_up_in_forms(page, pack)
            run_through_a_killed_worker(site, page, model)
            reader = publish(page, sign_in(new_page(browser, site), "approver"))
            line = reader.get_by_label("Command that replays").input_value().split()
            asked = len(model.answered)
            assert "The same" in site.rocky(*line[1:-1], pack, ROCKY_LAB_SERVICES="")
            assert len(model.answered) == asked
            reader.get_by_role("link", name="Read attempt 1 with the tool").first.click()
            expect(reader.locator(".conversation")).to_contain_text("<b>Done</b>")
            assert serious_violations(reader) == []
            page.context.close()  # It polls, and the site is about to stop.
            find_the_key_in_no_copy(site, tmp_path)


def add_the_service(page, model):
    page.get_by_role("link", name="Models").click()
    page.get_by_label("Name", exact=True).fill("model")
    page.get_by_label("Address").fill(model.url)
    page.get_by_label("Key, if it has one").fill(scripted.KEY)
    press(page, "Add the service")
    page.get_by_label("Model to test with").fill("scripted")
    press(page, "Test it")
    expect(page.get_by_text("It works.")).to_be_visible(timeout=90_000)
    assert serious_violations(page) == []


def find_the_key_in_no_copy(site, folder):
    site.rocky("backup", folder / "backup")
    site.rocky("export", folder / "export")
    backup = gzip.decompress((folder / "backup").read_bytes())
    assert b"reviews.modelservice" in backup and b"reviews.servicekey" not in backup
    home = migrated_home(folder / "restored")
    restored = {"ROCKY_HOME": str(home), "DATABASE_URL": f"sqlite:///{home}/rocky.sqlite3"}
    site.rocky("restore", folder / "backup", **restored)
    files = [site.log, *(folder / "export").rglob("*"), *home.rglob("*")]
    everything = backup + b"".join(path.read_bytes() for path in files if path.is_file())
    assert scripted.KEY.split()[-1].encode() not in everything
    code = "from reviews.lab.verbs.services import ModelService, needs_its_key\n"
    code += "assert needs_its_key(ModelService.objects.get())"
    site.rocky("manage", "shell", "--no-imports", "--command", code, **restored)


def set_up_in_forms(page, pack):
    page.get_by_role("link", name="New review").click()
    page.locator("input[type=file]").set_input_files(shutil.make_archive(pack, "zip", pack))
    page.get_by_label("Name of the tool").fill("Filing")
    press(page, "Start the review")
    page.get_by_text("Pinned to").wait_for(timeout=90_000)
    open_tab(page, "Lab")
    press(page, "Set up a trial")
    page.get_by_label("Model", exact=True).fill("scripted")
    page.get_by_label("What a new task is about").fill("Files tax")
    press(page, "Add a task")
    page.get_by_label("What the agent is asked").fill("File the note tax.")
    page.get_by_label("Commands that make its files").fill("touch tax")
    page.get_by_label("Check it with").fill("test -f tax.done")
    page.get_by_label("Attempts at each task").fill("2")
    expect(page.locator("#trial-plan")).to_contain_text("4 attempts, and at most 80 requests")
    press(page, "Try the task")
    expect(page.locator("#tried-task")).to_contain_text(scripted.RULE, timeout=40_000)
    assert serious_violations(page) == []


def run_through_a_killed_worker(site, page, model):
    page.get_by_role("link", name="Edit it as text").click()
    page.get_by_label("The protocol, in TOML").fill(scripted.trial("at_once = 1"))
    model.answered.clear()
    open_tab(page, "Lab")
    expect(page.locator("#trial-plan")).to_contain_text("finds a gain of")

    def kill_the_worker_once(request):
        # With one attempt at a time, every earlier request has been answered and noted.
        if len(model.answered) == 12 and not killed:
            killed.append(True)
            site.kill_worker("audits")
            return 503
        return None

    killed = []
    model.failure = kill_the_worker_once
    press(page, "Run it")
    expect(page.locator("#lab-live .attempts")).to_contain_text("✓", timeout=90_000)
    wait_for(lambda: len(model.answered) >= 30, "the trial to go on", seconds=180)
    page.get_by_role("button", name="Attempt 1 without it failed").first.click(timeout=90_000)
    expect(page.locator("#proposal .conversation")).to_contain_text("mv tax tax.filed")
    expect(page.locator("#proposal .ab")).to_contain_text("Solved 100% of 6 tasks with it")
    assert killed and len(model.answered) == len(set(model.answered)) == 30
    press(page, "Confirm the run")


def publish(page, approver):
    open_tab(page, "Verdicts")
    page.get_by_label("REAL", exact=True).check()
    page.locator("#f-why").get_by_label("Why").fill("The agent did better with it.")
    approve_and_publish(page, approver)
    return approver
