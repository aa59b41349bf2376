"""Scoring plans against the marks of the written requests."""

from collections import Counter, defaultdict

import corpus

from apirec import Recommender


def measure(model: Recommender, requests: list[corpus.Request], verbose: bool = False) -> None:
    totals = defaultdict(Counter)
    apps = {text: possible for text, _, possible in corpus.apps("all")}
    for request in requests:
        needs, also = [], set()
        for mark in request.marks:
            if mark.label.startswith("app:") and not any(m.role == "need" for m in request.marks):
                needs += [set(need.split("/")) for need in mark.label[4:].split("+")]
                also |= set(apps.get(mark.text, ["login"]))
            elif mark.role == "need" and mark.label != "?":
                parts = mark.label.split("+")
                needs += [set(part.split("/")) for part in parts]
        plan = model.plan(request.text, k=0)
        picks = {pick.id: {f"@{pick.id}", *pick.tags} for pick in plan.results}
        met = [set(model.show(need.met_by.id).tags) for need in plan.needs if need.met_by]
        missed = [need for need in needs if not any(need & t for t in [*picks.values(), *met])]
        replacing = {f.pick.id for f in plan.needs if f.pick and "instead of" in f.text}
        wrong = [p for p, tags in picks.items() if tags.isdisjoint(also.union(*needs))]
        wrong = [pick for pick in wrong if pick not in replacing]
        if verbose and (missed or wrong):
            found = [(need.text, need.pick and need.pick.id) for need in plan.needs]
            print(f"{request.marked!r}\n    missed {missed}, wrong {wrong}: {found}")
        for group in (request.source, "all"):
            totals[group].update(rows=1, right=not missed and not wrong, needs=len(needs))
            totals[group].update(missed=len(missed), picks=len(picks), wrong=len(wrong))
    for group, t in sorted(totals.items()):
        print(
            f"{group:12} {t['rows']:4} requests, wholly right {t['right'] / t['rows']:.2f}, "
            f"needs met {1 - t['missed'] / max(t['needs'], 1):.2f}, "
            f"wrong picks {t['wrong'] / max(t['picks'], 1):.2f}"
        )
