"""All that a Redis holds, as JSON values."""


def snapshot(client):
    readers = {
        "string": client.get,
        "hash": client.hgetall,
        "list": lambda key: client.lrange(key, 0, -1),
        "set": lambda key: sorted(client.smembers(key)),
        "zset": lambda key: dict(client.zrange(key, 0, -1, withscores=True)),
        "stream": lambda key: dict(client.xrange(key)),
    }
    kinds = {key: client.type(key) for key in sorted(client.keys())}
    return {key: {kind: readers[kind](key)} for key, kind in kinds.items() if kind != "none"}


def restore(client, held):
    writers = {
        "string": client.set,
        "hash": lambda key, fields: client.hset(key, mapping=fields),
        "list": lambda key, values: client.rpush(key, *values),
        "set": lambda key, members: client.sadd(key, *members),
        "zset": client.zadd,
        "stream": lambda key, entries: [
            client.xadd(key, fields, id=name) for name, fields in entries.items()
        ],
    }
    for key, typed in held.items():
        [(kind, value)] = typed.items()
        writers[kind](key, value)
