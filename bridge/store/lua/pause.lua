-- A shorter pause never replaces a longer one.
if redis.call('PTTL', KEYS[1]) < args.ms then redis.call('SET', KEYS[1], 1, 'PX', args.ms) end
