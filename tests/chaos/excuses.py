"""The Telegram messages that the bridge could not know it had posted. Only these may be left over."""

from collections import defaultdict

from tests.chaos.havoc import KILL, REDIS, TERM

LOST_REPLY, CRASH = "a lost reply", "a crash"

# From a post's arrival to its record in Redis, on a busy machine.
_INSTANT_SECONDS = 2


def excuses(telegram, strikes, caller):
    """For each such message, the cause. `caller` names the replica that made a call."""
    messages = {
        id(m.versions[0].body): m for place in telegram.places for m in place.messages if not m.author
    }
    writes, found = defaultdict(list), {}
    for call in telegram.calls:
        if call.kind in ("post", "edit", "delete"):
            writes[caller(call), str(call.params.get("chat_id"))].append(call)
    for (replica, _), calls in writes.items():
        for call, following in zip(calls, [*calls[1:], None], strict=True):
            message = messages.get(id(call.params))
            if not message or len(message.versions) > 1:
                continue
            if call.status != 200:
                found[message] = LOST_REPLY
            elif (end := _crash_after(call, replica, strikes)) and not (
                following and following.at < end.until
            ):
                found[message] = CRASH
    return found


def _crash_after(call, replica, strikes):
    """While Redis is away a post cannot be recorded, so the instant lasts longer and SIGTERM cuts it short too."""
    away = [s for s in strikes if s.kind == REDIS and s.at - _INSTANT_SECONDS < call.at < s.until + 1]
    recorded_by = max([call.at, *(strike.until for strike in away)]) + _INSTANT_SECONDS
    for strike in strikes:
        fatal = strike.target == replica and (strike.kind == KILL or (strike.kind == TERM and away))
        # A call may be served just after its sender has died.
        if fatal and strike.at < recorded_by and call.at < strike.until + 0.5:
            return strike
    return None
