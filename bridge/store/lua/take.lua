-- Take a token from every bucket or from none. Returns nothing, or what is short and for how many ms.
local paused_ms = redis.call('PTTL', KEYS[1])
if paused_ms > 0 then return {args.scope, paused_ms} end
local now = now_ms()

for _, limit in ipairs(args.limits) do
  local tokens, at = unpack(redis.call('HMGET', limit.bucket, 'tokens', 'at'))
  limit.tokens = tokens and math.min(limit.burst, tokens + math.max(0, now - at) * limit.per_ms) or limit.burst

  local needed = limit.spend
  if args.headroom then
    redis.call('ZREMRANGEBYSCORE', limit.reserved, '-inf', now)
    local reserved = redis.call('ZCARD', limit.reserved)
    -- Half of a bucket can be kept for last edits. A message is left unfinished only if that half
    -- and one second's refill would pay for all of them.
    local keepable = math.floor(limit.burst / 2)
    if limit.reserve and not redis.call('ZSCORE', limit.reserved, args.reservation) then
      reserved = reserved + 1
      if args.headroom > 0 and reserved > keepable + math.ceil(limit.per_ms * 1000) then
        return {limit.name, 500}
      end
    end
    needed = needed + math.min(reserved, keepable)
    needed = needed + args.headroom * math.max(0, limit.burst - needed)
  end
  if limit.tokens < needed then return {limit.name, math.ceil((needed - limit.tokens) / limit.per_ms)} end
end

for _, limit in ipairs(args.limits) do
  redis.call('HSET', limit.bucket, 'tokens', limit.tokens - limit.spend, 'at', now)
  redis.call('PEXPIRE', limit.bucket, math.ceil(limit.burst / limit.per_ms))
  if limit.reserve then
    redis.call('ZADD', limit.reserved, now + args.reservation_ms, args.reservation)
    redis.call('PEXPIRE', limit.reserved, args.reservation_ms)
  end
end
