"""One API for each need of an app."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from apirec.arrays import Floats, Mask, largest
from apirec.constraints import Check
from apirec.engine import Engine, Resolved
from apirec.errors import ApirecError
from apirec.methods import DEFAULT_METHOD
from apirec.methods.evidence import used_with
from apirec.query import MAX_PHRASE_LENGTH, Constraint, Need, Plan, Query, Result
from apirec.reasons import reference
from apirec.tasks.needs import Wanted, find_needs

_RIVAL = 0.75  # with this share of the highest probability, an API meets a need equally well
_GOOD = 0.6  # with this share, it will do if that saves adding another API
_GUESS = 0.3  # from this probability, an unmet need names the closest API
_CO_USE_GAIN = 3.0  # the gain for an API that all apps of a chosen API use too
_SCORE_FLOOR = 0.02  # lets usage order the APIs that the method did not rank


def plan(engine: Engine, query: Query, k: int, needs: Sequence[str] = ()) -> Plan:
    """One API for each need, given or read from the text, with up to k alternatives to each."""
    if k < 0:
        raise ApirecError(f"k must be 0 or more, not {k}.")
    if not engine.method.reads_text:
        raise ApirecError(
            f"A plan reads a description, which the method {engine.method_name} cannot. "
            f"Train with the method {DEFAULT_METHOD}."
        )
    if not (query.text.strip() or query.app or needs):
        raise ApirecError("A plan needs a description of the app, or its needs.")
    return _Planner(engine, engine.resolve(query, needs, for_plan=True)).plan(k)


@dataclass
class _Choice:
    """The API for a need, or for several that it meets."""

    needs: list[Wanted]
    api: int | None = None
    others: Mask | None = None
    """What could stand in for it."""
    checks: list[Check] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The stated needs, as many as fit in one that is given outright."""
        stated = [need for need in self.needs if not need.implied] or self.needs[:1]
        return "; ".join(dict.fromkeys(need.text for need in stated))


class _Planner:
    """Greedy: the surest need chooses first, and later ones take its pick where that fits."""

    def __init__(self, engine: Engine, resolved: Resolved) -> None:
        self._engine, self._resolved = engine, resolved
        self._in_use = np.zeros(len(resolved.allowed), bool)
        self._picked = self._in_use.copy()
        self._co_use = np.zeros(len(resolved.allowed), np.float32)
        self._reach = np.zeros(len(resolved.allowed), int)
        """How many of the stated needs each API is good for."""
        for api in resolved.request.uses:
            self._in_use[api] = (
                resolved.include_deprecated or not engine.catalog.apis[api].deprecated
            )
            self._add_co_use(api)

    def plan(self, k: int) -> Plan:
        engine, resolved = self._engine, self._resolved
        wanted = [] if resolved.reading.problem else find_needs(engine, resolved)
        for need in wanted:
            self._reach += _best(need, need.meets, _GOOD) & (not need.implied)

        def priority(place: int) -> tuple[bool, bool, float]:
            need = wanted[place]
            return need.optional, need.named is None, -float(need.probabilities.max())

        chosen = {
            place: self._choose(wanted[place]) for place in sorted(range(len(wanted)), key=priority)
        }
        choices = [chosen[place] for place in range(len(wanted))]
        if not resolved.given:
            choices = _joined(choices)
        needs = [self._need(choice, k) for choice in choices]
        picks = sorted((need.pick for need in needs if need.pick), key=lambda pick: pick.score)
        message = "" if any(need.status != "unmet" for need in needs) else self._why_none(wanted)
        return Plan(
            results=list({pick.id: pick for pick in picks}.values())[::-1],
            confident=not message,
            message=message,
            ruled_out=engine.references(resolved.reading.ruled_out),
            in_use=engine.in_use(resolved),
            constraints=[_report(check, choices) for check in resolved.checks],
            needs=needs,
        )

    def _choose(self, need: Wanted) -> _Choice:
        checks = [each for each in self._resolved.checks if each.need in (None, need.text)]
        options = need.meets & self._resolved.allowed
        for check in checks:
            options &= ~check.fails
        if need.named is not None and (options[need.named] or self._in_use[need.named]):
            return self._take(_Choice([need], need.named, None, checks))
        if (in_use := need.serves & self._in_use).any():
            return _Choice([need], int((need.probabilities * in_use).argmax()))
        for check in checks:  # what is known to pass comes before what is not known
            if (options & check.passes).any():
                options &= check.passes
        if not options.any():
            return _Choice([need], checks=checks)
        good = _best(need, options, _GOOD)
        rivals = _best(need, good & (self._reach == self._reach[good].max()), _RIVAL)
        again = self._picked & (options if need.optional else good)
        api = int((self._preference(need) * (again if again.any() else rivals)).argmax())
        return self._take(_Choice([need], api, options, checks))

    def _take(self, choice: _Choice) -> _Choice:
        assert choice.api is not None
        self._picked[choice.api] = True
        self._add_co_use(choice.api)
        return choice

    def _preference(self, need: Wanted) -> Floats:
        """Among the APIs that meet a need: by score, usage, and use beside those chosen."""
        usual = (1 + self._engine.catalog.usage) ** 0.5 * (1 + _CO_USE_GAIN * self._co_use)
        preference: Floats = need.probabilities * (need.scores + _SCORE_FLOOR) * usual
        return preference

    def _add_co_use(self, api: int) -> None:
        """Note, for every API, the largest share of a chosen API's apps that use it too."""
        self._co_use = np.maximum(self._co_use, self._engine.co_use_shares(api))

    def _need(self, choice: _Choice, k: int) -> Need:
        engine, first = self._engine, choice.needs[0]
        text, implied = choice.text, all(need.implied for need in choice.needs)
        if choice.api is None:
            return Need(text=text, status="unmet", implied=implied, message=self._why_unmet(first))
        if self._in_use[choice.api]:
            met_by = reference(engine.catalog.apis[choice.api])
            return Need(text=text, status="met", implied=implied, met_by=met_by)

        stack = self._picked | self._in_use
        beside = [api for api in np.flatnonzero(stack).tolist() if api != choice.api]

        def result(api: int) -> Result:
            evidence = first.explain(api) + used_with(engine.catalog, beside, api, limit=1)
            return engine.explainer.result(api, float(first.probabilities[api]), evidence, beside)

        alternatives = []
        if choice.others is not None and k:
            preference = self._preference(first) * (choice.others & ~stack)
            alternatives = [
                result(api) for api in largest(preference, k).tolist() if preference[api]
            ]
        return Need(
            text=text,
            status="picked",
            implied=implied,
            pick=result(choice.api),
            alternatives=alternatives,
            unchecked=list(
                dict.fromkeys(c.text for c in choice.checks if not c.passes[choice.api])
            ),
        )

    def _why_unmet(self, need: Wanted) -> str:
        best = self._engine.catalog.apis[int(need.probabilities.argmax())]
        if not need.meets.any():
            guess = f"; the closest is {best.title}" * bool(need.probabilities.max() >= _GUESS)
            return f"Nothing in the catalog clearly meets this need{guess}."
        within = self._resolved.within or " that you allow"
        return f"Nothing{within} meets this need; {best.title} would."

    def _why_none(self, wanted: list[Wanted]) -> str:
        engine, resolved = self._engine, self._resolved
        if resolved.reading.problem:
            return resolved.reading.problem
        if not wanted:
            return "The text states no need that calls for an API. Name one, such as payments."
        if not any(need.meets.any() for need in wanted):
            return "Nothing in the catalog clearly meets a need in the text."
        message = f"Nothing in the catalog{resolved.within or ' that is allowed'} meets a need."
        return message + engine.filters.unknown_value(resolved.where)


def _best(need: Wanted, options: Mask, share: float) -> Mask:
    """The options with at least this share of the highest probability among them."""
    highest = float(need.probabilities.max(where=options, initial=0))
    return options & (need.probabilities >= share * highest)


def _joined(choices: list[_Choice]) -> list[_Choice]:
    """One choice for the needs that the same API meets, while their texts together are short."""
    joined: list[_Choice] = []
    latest: dict[int | None, _Choice] = {}
    for choice in choices:
        earlier = latest.get(choice.api) if choice.api is not None else None
        if earlier and len(earlier.text) + len(choice.text) + 2 <= MAX_PHRASE_LENGTH:
            earlier.needs += choice.needs
            earlier.checks += choice.checks
            both = earlier.others is not None and choice.others is not None
            earlier.others = np.logical_and(earlier.others, choice.others) if both else None
        else:
            joined.append(choice)
            latest[choice.api] = choice
    return joined


def _report(check: Check, choices: list[_Choice]) -> Constraint:
    """A constraint counts as applied unless the catalog lacks the fact for all of its picks."""
    bound = [choice for choice in choices if any(each is check for each in choice.checks)]
    report = check.report(not bound or any(c.api is None or check.passes[c.api] for c in bound))
    if check.need and bound:
        report.need = bound[0].text
    return report
