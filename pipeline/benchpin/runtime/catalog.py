"""Finds scenarios by name, in the data root as it is now."""

from .benchmarks import scenario_class
from .earlier import unsound_by_findings
from .errors import UnknownNameError
from .listing import Listing
from .scenario import Scenario
from .store import INDEX, Store, open_store


def list_domains() -> list[str]:
    """Returns the names of the domains in the data root."""
    return domains_of(open_store())


def list_scenarios(domain: str | None = None, split: str | None = None, sound: bool = False) -> list[str]:
    """Returns the names of a `domain`'s scenarios, or of all, in run order and without aliases.

    `split` keeps those in one of upstream's splits; one that the release holds only in part is a `ValueError`.
    `sound` leaves out those with an accepted error, those that an idle agent passes, and those with no right answer.
    """
    store = open_store()
    if domain is not None and domain not in domains_of(store):
        raise UnknownNameError("domain", domain, domains_of(store))
    if sound and not says_what_is_sound(store):
        raise ValueError(f"the data root {store.root} does not say which scenarios are sound; use a newer release")
    names_of(store)  # This raises if two scenarios have one name.
    listings = [Listing.of(store, each) for each in domains_of(store) if domain in (None, each)]
    if split is not None:
        known = {name for listing in listings for name in splits_of(listing)}
        if split not in known:
            raise UnknownNameError("split", split, sorted(known))
    names = []
    for listing in listings:
        ids = _ids_of_complete_split(listing, split) if split is not None else None
        left_out = unsound_tasks(listing) if sound else set()
        for name, entry in listing.entries.items():
            if (ids is None or entry["upstream_id"] in ids) and entry["upstream_id"] not in left_out:
                names.append(name)
    return names


def get_scenario(name: str) -> Scenario:
    """Returns a new `Scenario`, by name or alias. Raises `UnknownNameError`, with suggestions, if there is none."""
    store = open_store()
    found = find_scenario(store, name)
    if found is None:
        raise UnknownNameError("scenario", name, names_of(store))
    return make_scenario(store, *found)


def find_scenario(store: Store, name: str) -> tuple[str, str] | None:
    """Returns the domain and the name. No release has a name twice, so the other domains are read only at need."""
    for domain in domains_of(store) if store.manifest and isinstance(name, str) else []:
        if name.startswith(f"{domain}_") and name in Listing.of(store, domain).entries:
            return domain, name
    return names_of(store).get(name)


def make_scenario(store: Store, domain: str, name: str) -> Scenario:
    return scenario_class(Listing.of(store, domain).index)(domain, name, store)


def domains_of(store: Store) -> list[str]:
    if store.manifest is not None:
        return list(store.manifest["domains"])
    domains = [child for child in store.children("") or [] if store.exists(f"{child}/{INDEX}")]
    if not domains:
        raise FileNotFoundError(f"the data root {store.root} has no <domain>/{INDEX}; set EVAL_DATA_ROOT to a release")
    return domains


def names_of(store: Store) -> dict[str, tuple[str, str]]:
    """Maps each name and alias to the domain and name of its scenario."""

    def gather() -> dict[str, tuple[str, str]]:
        names: dict[str, tuple[str, str]] = {}
        for domain in domains_of(store):
            for entry in Listing.of(store, domain).index["scenarios"]:
                for name in (entry["name"], *entry.get("aliases", [])):
                    if name in names:
                        raise store.fault(f"{domain}/{INDEX}", f"has the duplicate scenario name {name!r}")
                    names[name] = domain, entry["name"]
        return names

    return store.once(("names",), gather)


def splits_of(listing: Listing) -> dict[str, set[str]]:
    return scenario_class(listing.index)._splits_of(listing)


def lacking(listing: Listing, split: str) -> set[str]:
    """Returns the ids in a split that have no scenario here, and whose absence the recipe does not explain."""
    return splits_of(listing).get(split, set()) - {*listing.names_by_id, *listing.index.get("left_out", [])}


def _ids_of_complete_split(listing: Listing, split: str) -> set[str]:
    ids = splits_of(listing).get(split, set())
    if lost := lacking(listing, split):
        raise ValueError(
            f"{listing.domain} holds only {len(ids) - len(lost)} of the {len(ids)} tasks of the split {split!r}; "
            "use another split, or build a release whose recipe keeps this one"
        )
    return ids


def says_what_is_sound(store: Store) -> bool:
    return "warnings" in (store.manifest or {})


def unsound_tasks(listing: Listing) -> set[str]:
    manifest = listing.store.manifest or {}
    if "unsound" in manifest:
        return set(manifest["unsound"].get(listing.domain, []))
    return unsound_by_findings(manifest, listing.domain)
