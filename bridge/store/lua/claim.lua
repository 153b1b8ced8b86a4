-- Take the conversations that are due. Each stays in the set, due again when its lease ends.
local due, now = KEYS[1], now_ms()
local claimed, takeovers = {}, 0

for _, id in ipairs(redis.call('ZRANGE', due, '-inf', now, 'BYSCORE', 'LIMIT', 0, args.most)) do
  local conversation = args.prefix .. id
  if redis.call('EXISTS', conversation) == 0 then
    redis.call('ZREM', due, id)
  else
    takeovers = takeovers + 1 - redis.call('HSET', conversation, 'token', args.token)
    redis.call('ZADD', due, now + args.lease_ms, id)
    table.insert(claimed, id)
  end
end

local first = redis.call('ZRANGE', due, 0, 0, 'WITHSCORES')[2]
return {claimed, takeovers, first and math.max(0, first - now) or -1}
