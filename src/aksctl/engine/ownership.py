"""Proof of ownership. It names one incarnation, so a resource that someone else made again is only borrowed."""

from dataclasses import replace

from aksctl.kinds import kind_for
from aksctl.kinds.fingerprints import fingerprint, matches
from aksctl.model.documents import field_name, leaves
from aksctl.model.record import Entry
from aksctl.model.step import Situation
from aksctl.model.values import masked


def is_owned(situation: Situation) -> bool:
    kind, entry = kind_for(situation.desired.type), situation.entry
    if entry is None or entry.standing == "borrowed" or situation.live is None:
        return False
    marker, server_id = kind.marker_of(situation.live), kind.server_id(situation.live)
    if marker and marker != entry.marker:
        return False
    # Azure's own id outranks the tag, which other tools strip.
    if entry.server_id and server_id:
        return server_id == entry.server_id
    if entry.tagged:
        return marker == entry.marker
    return entry.parent_proof in ("", parent_proof(situation))


def parent_proof(situation: Situation) -> str:
    parent_type = kind_for(situation.desired.type).parent_type
    if not parent_type:
        return ""
    parent = kind_for(parent_type)
    return parent.server_id(situation.parent) or parent.marker_of(situation.parent)


def claim(situation: Situation) -> Entry:
    """The entry that is saved before a create is sent."""
    body = situation.desired.body
    return replace(
        _described(situation),
        standing="pending",
        marker=situation.marker,
        tagged=kind_for(situation.desired.type).marker_path(situation.desired) is not None,
        parent_proof=parent_proof(situation),
        attempted=masked(body),
        written={field_name(path): fingerprint(value) for path, value in leaves(body)},
    )


def current(situation: Situation) -> Entry:
    """The entry for a live resource, brought up to date in all but what was declared."""
    earlier = situation.entry or _described(situation)
    entry = replace(
        _described(situation),
        declared=earlier.declared,
        attempted=earlier.attempted,
        written=earlier.written,
        owed=earlier.owed,
    )
    if not situation.owned:
        return entry
    return replace(
        entry,
        standing="created" if earlier.standing == "pending" else earlier.standing,
        marker=earlier.marker,
        tagged=earlier.tagged,
        server_id=kind_for(entry.type).server_id(situation.live) or earlier.server_id,
        parent_proof=parent_proof(situation) or earlier.parent_proof,
    )


def settled(situation: Situation) -> Entry:
    """The entry for a resource that is as declared."""
    entry = current(situation)
    # A secret's hash is kept even while it is not declared, or a changed one could come back unnoticed.
    written = {name: recorded for name, recorded in entry.written.items() if recorded.startswith("scrypt:")}
    for name, value in kind_for(entry.type).unreadable(situation).items():
        recorded = entry.written.get(name)
        written[name] = recorded if recorded and matches(recorded, value) else fingerprint(value)
    return replace(entry, declared=masked(situation.desired.body), attempted={}, written=written, owed=())


def _described(situation: Situation) -> Entry:
    desired = situation.desired
    return Entry(
        id=situation.id,
        key=desired.key,
        type=desired.type,
        api_version=desired.api_version,
        needs=tuple(sorted(situation.needs)),
        protect=desired.protect,
        automatic=desired.accompanies is not None,
    )
