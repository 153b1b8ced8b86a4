"""A run's figures, and the story of each conversation in which a promise was broken."""

import json
import statistics
import time
from collections import Counter
from datetime import datetime

from tests.chaos.excuses import CRASH, LOST_REPLY
from tests.chaos.havoc import TERM


def figures(run):
    visits, judgements, strikes = run.visits.values(), run.judgements.values(), run.havoc.strikes
    waits = sorted(wait for visit in visits for wait in visit.waits) or [0]
    duplicates = Counter(duplicate for judgement in judgements for duplicate in judgement.duplicates)
    remarks = sum((judgement.remarks for judgement in judgements), Counter())
    rows = {
        "seed": run.seed,
        "seconds": round(time.monotonic() - run.began_at),
        "conversations": len(visits),
        "messages": sum(len(visit.sent) for visit in visits),
        "turns": len(run.world.forward.turns),
        "turns on Telegram": sum(len(v.turns) for v in visits if v.place.platform.name == "telegram"),
        "answers": sum(len(visit.answers) for visit in visits),
        "cards": sum(len(visit.cards) for visit in visits),
        **dict(sorted(Counter(strike.kind for strike in strikes).items())),
        **{kind: sum(fault.hits for fault in faults) for kind, faults in run.havoc.faults.items()},
        "request to last word": f"median {statistics.median(waits):.1f} s, longest {waits[-1]:.1f} s",
        "slowest exit on SIGTERM": f"{max((s.until - s.at for s in strikes if s.kind == TERM), default=0):.1f} s",
        "notices of a delay": remarks["delayed"],
        "Telegram posts": sum(not m.author for place in run.world.telegram.places for m in place.messages),
        **{
            f"Telegram duplicates, {kind}": ", ".join(
                f"{duplicates[kind, cause]} after {cause}" for cause in (LOST_REPLY, CRASH)
            )
            for kind in ("whole", "half-written", "card", "status line")
        },
        "new chains from a duplicate": remarks["new chain"],
        "errors logged": sum(entry.get("level") == "error" for _, _, entry in _logs(run)),
        "broken promises": sum(len(judgement.broken) for judgement in judgements)
        + len(run.havoc.problems)
        + len(_slow_exits(run)),
    }
    return "\n".join(f"{name:35} {value}" for name, value in rows.items())


def evidence(run):
    logs = list(_logs(run))
    for strike in _slow_exits(run):
        story = [
            (at, _logged(r, entry))
            for at, r, entry in logs
            if r == strike.target and strike.at - 1 < at < strike.until
        ]
        yield _told(
            run,
            [f"BROKEN: replica {strike.target} was slow to exit on SIGTERM"],
            story,
            strike.at,
            strike.until,
        )
    for visit, judgement in run.judgements.items():
        if judgement.broken:
            story = [*_calls(run, visit), *_log_lines(visit, logs)]
            heading = [*(f"BROKEN: {broken}" for broken in judgement.broken), visit.place.transcript()]
            yield _told(run, heading, story, min(story)[0], max(story)[0])


def _slow_exits(run):
    return [s for s in run.havoc.strikes if s.kind == TERM and s.until - s.at > run.exit_seconds]


def _told(run, heading, story, start, end):
    strikes = [
        (s.at, f"*** {s.kind}: {s.target}, for {s.until - s.at:.1f} s")
        for s in run.havoc.strikes
        if s.until > start and s.at < end
    ]
    return "\n".join(
        [*heading, *(f"{at - run.began_at:9.3f} {line}" for at, line in sorted(story + strikes))]
    )


def _logged(replica, entry):
    return f"{replica} logs " + " ".join(f"{key}={value}" for key, value in entry.items())


def _calls(run, visit):
    place = visit.place
    for message in visit.sent:
        yield message.versions[0].at, f"{message.author.role} says {message.text}"
    for card in visit.cards:
        yield from (
            (click.at, f"a click on {card.name}, acknowledged: {click.acked}") for click in card.clicks
        )
    for turn in visit.turns:
        yield turn.began_at, f"the agent begins on {turn.text!r} in {turn.session.id}"
        if turn.ended_at:
            yield turn.ended_at, "the agent ends"
    versions = {id(version.body): (m, version) for m in place.messages for version in m.versions}
    for call in place.platform.calls:
        if str(call.params.get("channel") or call.params.get("chat_id")) == place.chat_id:
            line = f"{run.fleet.caller(call)} {call.method} {call.status or 'no reply'} {call.error}"
            if id(call.params) in versions:
                message, version = versions[id(call.params)]
                line += f" {message.id} {version.text[:40]!r} to {version.text[-15:]!r}"
            yield call.at, line


def _log_lines(visit, logs):
    ids = {entry.get("conversation") for _, _, entry in logs if entry.get("chat") == visit.place.chat_id}
    ids -= {None, ""}
    for at, replica, entry in logs:
        if entry.get("conversation") in ids:
            yield at, _logged(replica, entry)


def _logs(run):
    offset = time.time() - time.monotonic()
    for replica in run.fleet.replicas:
        for line in replica.log.splitlines():
            if line.startswith("{") and line.endswith("}"):
                entry = json.loads(line)
                yield datetime.fromisoformat(entry.pop("timestamp")).timestamp() - offset, replica.name, entry
