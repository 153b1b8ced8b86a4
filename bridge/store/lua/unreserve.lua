for _, reserved in ipairs(KEYS) do redis.call('ZREM', reserved, args.reservation) end
