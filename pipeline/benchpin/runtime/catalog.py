"""Finds scenarios by name, in the data root as it is now."""

from .scenario import EvaScenario, Scenario, Tau2Scenario, read_index
from .store import INDEX, Store, UnknownNameError, open_store

CLASSES: dict[str, type[Scenario]] = {"eva": EvaScenario, "tau2": Tau2Scenario}


def list_domains() -> list[str]:
    return domains_of(open_store())


def list_scenarios(domain: str | None = None) -> list[str]:
    """Names in run order, without aliases."""
    store = open_store()
    if domain is not None and domain not in domains_of(store):
        raise UnknownNameError("domain", domain, domains_of(store))
    return [name for name, (home, own_name) in names_of(store).items() if name == own_name and domain in (None, home)]


def get_scenario(name: str) -> Scenario:
    """A new instance, by name or alias."""
    store = open_store()
    names = names_of(store)
    if name not in names:
        raise UnknownNameError("scenario", name, names)
    return make_scenario(store, *names[name])


def make_scenario(store: Store, domain: str, name: str) -> Scenario:
    return CLASSES.get(read_index(store, domain)["family"], Scenario)(domain, name, store)


def domains_of(store: Store) -> list[str]:
    if store.manifest is not None:
        return list(store.manifest["domains"])
    domains = [child for child in store.children("") or [] if store.exists(f"{child}/{INDEX}")]
    if not domains:
        raise FileNotFoundError(f"the data root {store.root} has no <domain>/{INDEX}; set EVAL_DATA_ROOT to a release")
    return domains


def names_of(store: Store) -> dict[str, tuple[str, str]]:
    """Each name and alias, with the domain and name of its scenario."""
    names: dict[str, tuple[str, str]] = {}
    for domain in domains_of(store):
        for entry in read_index(store, domain)["scenarios"]:
            for name in (entry["name"], *entry.get("aliases", [])):
                if name in names:
                    raise store.fault(f"{domain}/{INDEX}", f"has the duplicate scenario name {name!r}")
                names[name] = domain, entry["name"]
    return names
