"""Protocols, packets, and the runs that were made of them."""

from django.db import models

from reviews.models.jobs import Job
from reviews.models.people import User
from reviews.models.reviews import Review
from scoring.db import ExactJSONField


class LabProtocol(models.Model):
    """What a review's next run will do. Readers get the protocol of the run that was confirmed."""

    review = models.OneToOneField(Review, models.CASCADE, primary_key=True, related_name="protocol")
    text = models.TextField()
    fixtures = ExactJSONField(default=list)
    packet = models.CharField(
        max_length=300, blank=True, db_index=True, help_text="As in its text."
    )
    on_watch = models.BooleanField(default=False, help_text="Whether the watch runs it again.")

    def __str__(self) -> str:
        return f"Protocol of {self.review}"


class PacketVersion(models.Model):
    """One version of a category's shared test. The newest of a name is the one that runs."""

    name = models.SlugField(max_length=100, db_index=False)
    number = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    text = models.TextField()
    fixtures = ExactJSONField(default=list)
    note = models.CharField("what changed, and why", max_length=300)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["name", "-number"]
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="packets_in_order")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.number}"


class LabRun(models.Model):
    """One visit to the sandbox. It changes no review until an editor confirms it."""

    class Purpose(models.TextChoices):
        PROTOCOL = "protocol"
        COMMAND = "command"
        WATCH = "watch"
        PACKET = "packet"
        TASK = "task"

    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="lab_runs")
    job = models.OneToOneField(Job, models.CASCADE, related_name="lab_run")
    purpose = models.CharField(max_length=10, choices=Purpose)
    archive = models.CharField(max_length=64, blank=True)
    history = models.CharField(max_length=64, blank=True, help_text="Its stored git folder.")
    snapshot = models.CharField(max_length=64, blank=True, help_text="The hash of its files.")
    commit = models.CharField(max_length=64, blank=True)
    subject = ExactJSONField(default=dict, help_text="What else its pin says of those files.")
    recipe = ExactJSONField()
    command = models.TextField(blank=True)
    live = ExactJSONField(default=dict, help_text="How far it has got, while it runs.")
    report = ExactJSONField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Lab run {self.pk}"


class TrialNote(models.Model):
    """An answer that a trial under way has paid for, or the end of one of its attempts."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="+", db_index=False)
    trial = models.CharField(max_length=64, help_text="A hash of all that its attempts rest on.")
    attempt = models.CharField(max_length=30)
    has_ended = models.BooleanField()
    data = ExactJSONField()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["review", "trial", "attempt"], name="notes_of_an_attempt")]

    def __str__(self) -> str:
        return f"Note of attempt {self.attempt}"


class ModelService(models.Model):
    """A model's API, which an admin has added for the lab's runs."""

    name = models.SlugField(max_length=60, unique=True)
    url = models.TextField()
    header = models.CharField(max_length=100)
    takes_a_key = models.BooleanField()
    last_test = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ServiceKey(models.Model):
    """A service's key, encrypted. It has a table of its own so that backups can leave it out."""

    backed_up = False

    service = models.OneToOneField(ModelService, models.CASCADE, primary_key=True, related_name="+")
    ciphertext = models.TextField()

    def __str__(self) -> str:
        return f"Key of {self.service}"
