"""From arguments, config and settings to the sites of a run."""

from collections.abc import Iterator, Sequence
from functools import partial

from docclass.documents.memory import Memory
from docclass.documents.options import SiteArguments
from docclass.documents.readers import Reader
from docclass.documents.search import Search
from docclass.documents.storage import Storage
from docclass.errors import InputError
from docclass.run import Run, parts
from docclass.senders.routing import check_routes
from docclass.senders.sender import Problem
from docclass.sites.recall import Recall
from docclass.sites.searches import configured_searches, make_searches
from docclass.sites.site import Parts, Site, Visit
from docclass.store.documents import Archive


def open_sites(run: Run, names: Sequence[str | None], given: SiteArguments) -> list[Site]:
    """Check everything, then begin the run. A name of None is the source that `-a` describes."""
    settings, config = run.crawler.settings, run.config
    # A search given after -a is asked alone.
    typed = make_searches(given)
    shared = typed or configured_searches(config.searches)
    shared += parts(settings, "DOCCLASS_SEARCHES", Search)
    readers = parts(settings, "DOCCLASS_READERS", Reader)
    storages = parts(settings, "DOCCLASS_STORAGE", Storage)
    memory = next(iter(parts(settings, "DOCCLASS_MEMORY", Memory)), None)
    sites = []
    for name in names:
        options = given.over(config.sites[name]) if name else given
        own = [] if typed else make_searches(options)
        sites.append(Site(run, name, options, Parts([*own, *shared], readers, storages, memory)))
    if given.stored and given.forget:
        raise InputError("Give either stored or forget.")
    _check_routes(run, sites)
    locked = [site.key for site in sites if (site.remembers or given.forget) and not given.stored]
    run.begin(locked, silent=given.stored or given.forget)
    run.before_delivery += [partial(run.report, problem) for problem in _unasked(run, sites)]
    if memory:
        run.finally_.append(memory.close)
    for site in sites:
        if not site.options.group and names == [None]:
            _tell_of_tied_searches(site)
        if site.remembers and not (given.stored or given.forget):
            site.recall = Recall(site)
            run.before_delivery.append(site.recall.close)
            if site.recall.is_baseline:
                run.say(f"{site.name}: setting a baseline. Nothing found now is reported.")
    return sites


def _tell_of_tied_searches(site: Site) -> None:
    if tied := [search for search in site.parts.searches if search.groups]:
        site.run.say(
            f"Searches that are tied to a group are not asked ({len(tied):,} of "
            f"{len(site.parts.searches):,}). To ask them, add -a group={min(tied[0].groups)}."
        )


def _check_routes(run: Run, sites: Sequence[Site]) -> None:
    senders, configured = run.config.senders, run.config.sites
    groups = [each.group for each in (*configured.values(), *(site.options for site in sites))]
    check_routes(senders, "groups", set(filter(None, groups)))
    searches = [search for site in sites for search in site.parts.searches]
    labels = {label for each in searches for label in getattr(each, "known_labels", ())}
    check_routes(senders, "except_labels", labels)
    # A site that is not in this run may bring searches and labels of its own.
    running = {site.name for site in sites}
    if not any(each.asks_something for name, each in configured.items() if name not in running):
        check_routes(senders, "searches", {*map(str, searches), *run.config.searches})
        check_routes(senders, "labels", labels)


def _unasked(run: Run, sites: Sequence[Site]) -> Iterator[Problem]:
    """A search tied to a group that no source has would never be asked, and never say so."""
    sources = (*run.config.sites.values(), *(site.options for site in sites))
    groups = {source.group for source in sources if source.group}
    wanted = {group for site in sites for each in site.parts.searches for group in each.groups}
    for group in sorted(wanted - groups):
        # Where no config names the sources, the same table may well serve other runs.
        if run.config.sites or group.casefold() in map(str.casefold, groups):
            message = "no source has it, so its searches were not asked. Check its spelling."
            yield Problem("silent", f"group '{group}'", message, group)


def forget(site: Site) -> list[Visit]:
    site.run.count("forgotten_documents", Archive(site.run.store, site.key).forget())
    return []


def stored_visits(site: Site) -> Iterator[Visit]:
    """The documents as the store has them, to try a search on."""
    archive = Archive(site.run.store, site.key)
    with_text = without_text = 0
    for known in archive.all():
        if known.has_text:
            with_text += 1
            site.run.count("documents")
            if known.status != "ok":
                site.report(known.status, known.url, known.problem or "")
            yield Visit(archive.document(known, site.location(known.url, known.height)), site)
        elif known.raw and not known.noindex:
            without_text += 1
    if without_text:
        site.report("no_text", site.name, f"the text of {without_text:,} documents is not kept")
    elif not with_text:
        message = "nothing is stored; crawl it with remember = true first"
        site.report("failed", site.name, message, serious=True)
