"""Which rules apply, and with which options."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from functools import partial
from typing import Any

import msgspec

from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Severity
from dagcheck.model.setup import RuleSettings
from dagcheck.model.spelling import did_you_mean
from dagcheck.rules.clues import KINDS
from dagcheck.rules.definition import Check, Rule
from dagcheck.rules.evidence import Analysed
from dagcheck.rules.index import entry_of
from dagcheck.rules.manual import custom_manuals, unknown_rule
from dagcheck.rules.registry import ACROSS, CUSTOM, GROUPS, POLICIES, built_in, built_in_rule, custom_rules

ALWAYS_SELECTED = "import-error"  # or a file that does not load would pass any narrow selection


class Configured(msgspec.Struct, frozen=True):
    rule: Rule
    group: str
    check: Check  # with the team's options
    severity: Severity | None  # the team's own choice, for all its findings
    is_ignored: bool = False  # it is applied only so that its mistakes do not come back under another name


class Selection:
    """The rules that some settings apply, in their order. A built-in one is imported on first use."""

    def __init__(self, groups: Collection[str], settings: RuleSettings) -> None:
        self._settings = settings
        candidates = {name: group for name, group in built_in().items() if group in groups}
        selected = [name for name, group in candidates.items() if _is_selected(name, group, settings)]
        self._ignored = [
            name
            for name, group in candidates.items()
            if _is_ignored(name, group, settings) and name not in selected
            if any(symptom in selected for symptom in entry_of(name).explains)
        ]
        self._configured: dict[str, Configured] = {}
        self._own: dict[str, Configured] = {}
        entries = {name: entry_of(name) for name in (*selected, *self._ignored)}
        self._last = {name for name, entry in entries.items() if entry.runs_last}
        self.names = sorted(entries, key=self._last.__contains__)
        self._always = {name for name, entry in entries.items() if entry.needs is None}
        self._by_clue: dict[str, dict[str, list[str]]] = {}
        for name, entry in entries.items():
            for kind, clues in (entry.needs or {}).items():
                for clue in clues:
                    self._by_clue.setdefault(kind, {}).setdefault(clue, []).append(name)
        self._wanted = {kind: frozenset(rules) for kind, rules in self._by_clue.items()}

    def with_own(self) -> Selection:
        """Run the team's files of rules, and give a selection that has those too. This is for a worker."""
        settings, both = self._settings, copy(self)
        both._own = {
            rule.name: _configured(rule, CUSTOM, settings)
            for file in settings.custom
            for rule in custom_rules(file)
            if _is_selected(rule.name, CUSTOM, settings)
        }
        last = self._last.union(name for name, each in both._own.items() if each.rule.runs_last)
        both.names = sorted([*self.names, *both._own], key=last.__contains__)
        return both

    def __getitem__(self, name: str) -> Configured:
        if name in self._own:
            return self._own[name]
        if name not in self._configured:
            rule, group = built_in_rule(name), built_in()[name]
            self._configured[name] = (
                Configured(rule, group, rule.check, None, is_ignored=True)
                if name in self._ignored
                else _configured(rule, group, self._settings)
            )
        return self._configured[name]

    def with_a_clue(self, evidence: Analysed, raised: Iterable[str] = ()) -> list[Configured]:
        """The rules that may find something. `raised` names those that have an exception to report."""
        due = self._always.union(raised, self._own)
        for kind, rules in self._by_clue.items():
            for clue in KINDS[kind].find(evidence, self._wanted[kind]):
                due.update(rules[clue])
        return [self._configured.get(name) or self[name] for name in self.names if name in due]


def validate(settings: RuleSettings) -> None:
    """Raise a `UsageError` for a name or an option that no rule has."""
    per_file = [name for names in settings.per_file_ignores.values() for name in names]
    named = [*settings.select, *settings.extend_select, *settings.ignore, *per_file]
    rules = [*built_in(), *(page.name for page in custom_manuals(settings))]
    for names, known in (named, [*rules, *GROUPS, CUSTOM]), (list(settings.options), rules):
        for name in names:
            if name not in known:
                raise unknown_rule(name, known)
    for name in settings.options.keys() & built_in().keys():
        _configured(built_in_rule(name), built_in()[name], settings)


def file_rules(settings: RuleSettings) -> Selection:
    return Selection({*GROUPS} - {ACROSS}, settings)


def project_rules(settings: RuleSettings) -> Selection:
    return Selection([ACROSS], settings)


def _is_ignored(name: str, group: str, settings: RuleSettings) -> bool:
    return name in settings.ignore or group in settings.ignore


def _is_selected(name: str, group: str, settings: RuleSettings) -> bool:
    """Whether a rule applies. What the settings say of it counts for more than what they say of its group."""
    selected = [*settings.select, *settings.extend_select]
    for word in (name, group):
        if word in settings.ignore or word in selected:
            return word not in settings.ignore
    return name == ALWAYS_SELECTED or (not settings.select and group != POLICIES)


def is_selected(name: str, settings: RuleSettings) -> bool:
    """Whether these settings apply the rule, which is either built in or the team's own."""
    return _is_selected(name, built_in().get(name, CUSTOM), settings)


def is_left_out(name: str, settings: RuleSettings) -> bool:
    """Whether a built-in rule is off merely because others were selected."""
    group = built_in()[name]
    return not _is_selected(name, group, settings) and not _is_ignored(name, group, settings)


def _configured(rule: Rule, group: str, settings: RuleSettings) -> Configured:
    types = {"severity": Severity} | {name: _type_of(default) for name, default in rule.options.items()}
    options = {
        name: _option(rule, name, value, types) for name, value in settings.options.get(rule.name, {}).items()
    }
    severity = options.pop("severity", None)
    keywords = {name.replace("-", "_"): value for name, value in options.items()}
    return Configured(rule, group, partial(rule.check, **keywords) if keywords else rule.check, severity)


def _option(rule: Rule, name: str, value: object, types: Mapping[str, Any]) -> Any:
    spelt = {option.replace("_", "-"): kind for option, kind in types.items()}
    key = name.replace("_", "-")
    if key not in spelt:
        hint = did_you_mean(key, spelt) or f"its options are {', '.join(spelt)}"
        raise UsageError(f"rule {rule.name!r} has no option {name!r}", hint=hint)
    try:
        return msgspec.convert(value, spelt[key])
    except msgspec.ValidationError as error:
        raise UsageError(f"option {name!r} of rule {rule.name!r}: {error}") from None


def _type_of(default: object) -> Any:
    return Any if default is None else type(default)
