"""From the settings and the input to all the jobs of a project."""

from dataclasses import dataclass
from functools import cached_property

from midslice.files import key_of
from midslice.plan.inventory import Inventory
from midslice.plan.jobs import Job, Results
from midslice.plan.layout import EXPERIMENT_STAGES, RECORDED_INPUTS, STAGES
from midslice.plan.store import Publication
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import plan_composite
from midslice.stages.evaluate.jobs import plan_evaluate
from midslice.stages.features.jobs import plan_features
from midslice.stages.finder.jobs import plan_finder
from midslice.stages.ingest.jobs import plan_ingest
from midslice.stages.model.jobs import plan_model
from midslice.stages.predict.jobs import plan_predict
from midslice.stages.reduce.jobs import is_run, plan_reduce
from midslice.stages.register.jobs import plan_discs, plan_register
from midslice.stages.report.jobs import plan_report
from midslice.stages.search.jobs import Search, plan_search
from midslice.stages.train.jobs import Train, plan_train


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    """Each comes after those that it needs."""
    inventory: Inventory

    @cached_property
    def publications(self) -> dict[str, Publication]:
        """By stage. The first, `plan`, holds the key files on which DVC's stages depend."""
        manifests = {s: [job.manifest for job in self.jobs if job.stage == s] for s in STAGES}
        texts = {f"{stage}.key": key_of(paths) + "\n" for stage, paths in manifests.items()}
        texts[RECORDED_INPUTS.name] = self.inventory.record().to_bytes(indent=2).decode()
        return {"plan": Publication(stage="plan", texts=texts)} | {
            stage: Publication(stage=stage, manifests=paths) for stage, paths in manifests.items()
        }

    def stamps_up_to(self, stage: str) -> list[str]:
        """Of a stage and of those before it. A stage outside the experiment stands alone, unless
        it reads the experiment's results."""
        needs = {path for job in self.jobs if job.stage == stage for path in job.needs}
        reached = {stage} | {job.stage for job in self.jobs if job.manifest in needs}
        last = max((n for n, name in enumerate(EXPERIMENT_STAGES, 1) if name in reached), default=0)
        reached |= {"plan", *EXPERIMENT_STAGES[:last]}
        return [one.stamp.as_posix() for name, one in self.publications.items() if name in reached]


def make_plan(settings: Settings) -> Plan:
    inventory = Inventory()
    jobs = _experiment(settings, inventory) if settings.grid.methods else []
    jobs += [*plan_finder(settings, inventory), *plan_predict(settings, inventory, jobs)]
    # Training and prediction may ask for the same listing.
    return Plan(list({job.manifest: job for job in jobs}.values()), inventory)


def _experiment(settings: Settings, inventory: Inventory) -> list[Job]:
    ingested = plan_ingest(settings, inventory)
    registers = plan_register(settings, ingested)
    discs = plan_discs(ingested, registers)
    images = plan_composite(settings, ingested, registers)
    networks = plan_features(settings, inventory, images)
    reduces = list(plan_reduce(settings, images, networks))
    methods: list[Search | Train] = [
        *plan_search(settings, images, reduces),
        *plan_train(settings, inventory, images, networks),
    ]
    evaluated = plan_evaluate(settings, images, methods, Results.of(*discs))
    return [
        *ingested.phantoms,
        *ingested.labelling,
        ingested.cohort,
        ingested.check,
        *registers,
        *discs,
        *images.parts,
        images.index,
        *images.samples,
        *networks.downloads.values(),
        *networks.pins,
        *(job for jobs in networks.features.values() for job in jobs),
        *filter(is_run, reduces),
        *methods,
        *evaluated.jobs,
        plan_model(settings, networks, reduces, methods, evaluated),
        plan_report(settings, images, methods, evaluated),
    ]
