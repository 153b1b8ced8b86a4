return note_speaker(KEYS[1], redis.call('HGET', KEYS[1], 'partner')) or nil
